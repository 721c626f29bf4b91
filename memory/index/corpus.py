"""The notes that one caller may read, and no others.

Everything downstream sees only a corpus. So a note that the caller may not read cannot be
returned, and cannot sway a word's weight, a neighbour's score or what counts as superseded.
"""

from collections.abc import Sequence
from functools import cached_property

import numkong
import numpy as np

from memory.index.model import Vector
from memory.index.segments import Segment, owners_of_passages
from memory.index.table import ABSENT, Floats, Mask, NoteTable, Rows, renumbering
from memory.text.keywords import term_key


class Corpus:
    """Its rows are in thread order: a note's neighbours in its thread are the rows beside it."""

    def __init__(self, spaces: Sequence[Sequence[Segment]], clearance: int) -> None:
        self._segments = [segment for space in spaces for segment in space] or [Segment.of([], 0)]
        tables = [segment.notes for segment in self._segments]
        readable = np.concatenate(
            [each.alive & (each.notes["classification"] <= clearance) for each in self._segments]
        )
        space_numbers = (
            np.repeat(
                np.arange(len(spaces)), [sum(len(each.notes) for each in space) for space in spaces]
            )
            if spaces
            else np.zeros(0, dtype=np.int64)
        )
        chosen, self._threads = _in_thread_order(tables, space_numbers, np.flatnonzero(readable))
        self.notes = NoteTable.join(tables, chosen)

        # Passages keep their numbers, with the segments laid end to end.
        self._starts = np.cumsum([0, *map(len, self._segments)]).tolist()
        owners = owners_of_passages(self._segments)
        self.note_of_passage = renumbering(chosen, len(readable)).take(owners)
        is_first = np.diff(owners, prepend=ABSENT) != 0
        bounds = np.append(np.flatnonzero(is_first), len(owners))
        self._first_passage, self._end_passage = bounds.take(chosen), bounds[1:].take(chosen)
        self._later_passages = np.flatnonzero(~is_first & (self.note_of_passage != ABSENT))

    def __len__(self) -> int:
        return len(self.notes)

    @cached_property
    def follows(self) -> Mask:
        """Whether each row but the first continues the thread of the row before it."""
        follows: Mask = (self._threads[1:] == self._threads[:-1]) & (self.notes["thread"][1:] != 0)
        return follows

    @cached_property
    def embedded(self) -> Mask:
        """Whether each note has a vector for every passage."""
        lacks_vector = np.concatenate([each.inverse_norms == 0 for each in self._segments])
        return ~self.best_of_passages(lacks_vector.astype(np.float32)).astype(np.bool_)

    @cached_property
    def relative_lengths(self) -> Floats:
        lengths: Floats = self.notes["length"]
        return lengths / max(float(lengths.mean(dtype=np.float64)), 1.0)

    def cosines(self, query: Vector) -> Floats:
        """Each passage's cosine with the query, or 0 if it has no vector."""
        cosines = np.zeros(len(self.note_of_passage), dtype=np.float32)
        for segment, start in zip(self._segments, self._starts, strict=False):
            if len(segment):
                dots = np.asarray(numkong.dot(segment.vectors, query[np.newaxis]))
                cosines[start : start + len(segment)] = dots * segment.inverse_norms
        cosines /= np.linalg.norm(query.astype(np.float32))
        return cosines

    def occurrences(self, term: str) -> Rows:
        """The passage of each occurrence, in rising order."""
        key = term_key(term)
        passages = np.concatenate(
            [
                segment.terms.rows_with(key) + start
                for segment, start in zip(self._segments, self._starts, strict=False)
            ]
        )
        readable: Rows = passages[self.note_of_passage.take(passages) != ABSENT]
        return readable

    def notes_with(self, term: str) -> Mask:
        found = np.zeros(len(self), dtype=np.bool_)
        found[self.note_of_passage.take(self.occurrences(term))] = True
        return found

    def best_of_passages(self, values: Floats) -> Floats:
        best = values.take(self._first_passage)
        later = self._later_passages
        np.maximum.at(best, self.note_of_passage[later], values[later])
        return best

    def passages_of(self, row: int) -> slice:
        return slice(int(self._first_passage[row]), int(self._end_passage[row]))

    def spans_of(self, row: int) -> list[tuple[int, int]]:
        passages = self.passages_of(row)
        number = int(np.searchsorted(self._starts, passages.start, "right")) - 1
        offset = self._starts[number]
        spans = self._segments[number].spans[passages.start - offset : passages.stop - offset]
        return [(start, end) for start, end in spans.tolist()]


def _in_thread_order(
    tables: Sequence[NoteTable], space_numbers: Rows, rows: Rows
) -> tuple[Rows, Rows]:
    """Sort rows by thread, then as written. Also gives each one's thread, distinct by space."""
    threads = (np.concatenate([table["thread"] for table in tables]) + space_numbers).take(rows)
    positions = np.concatenate([table["position"] for table in tables]).take(rows)
    order = np.lexsort((positions, threads))
    return rows.take(order), threads.take(order)
