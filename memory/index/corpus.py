"""The notes that one caller may read, and no others.

Everything downstream sees only a corpus. So a note that the caller may not read cannot be
returned, and cannot sway a word's weight, a neighbour's score or what counts as superseded.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numkong
import numpy as np
from numpy.typing import NDArray

from memory.access import Access
from memory.index.embedder import Vector
from memory.index.postings import ABSENT, Rows, ranges
from memory.index.segments import Segment, owners_of_passages
from memory.index.table import CLASSES, Floats, Mask, Selection
from memory.models import NoteClass
from memory.text.keywords import term_key

# A memory with more keywords than this holds more than one fact.
FACT_KEYWORDS = 100


class Occurrences(NamedTuple):
    """The passage and the note of each occurrence of a term. Those of one note are together."""

    passages: Rows
    notes: Rows


class Corpus:
    """Its rows are in thread order: a note's neighbours in its thread are the rows beside it."""

    def __init__(self, segments: Sequence[Segment], access: Access) -> None:
        self._segments = segments or [Segment.empty()]
        tables = [segment.notes for segment in self._segments]
        threads, positions, levels = (
            np.concatenate([table[column] for table in tables])
            for column in ("thread", "position", "classification")
        )
        alive = np.concatenate([segment.alive for segment in self._segments])
        order = np.lexsort((positions, threads))
        chosen = order[(alive & access.clears(levels)).take(order)]
        self.notes = Selection(tables, chosen)

        # Whether each row but the first continues the thread of the row before it.
        threads = threads.take(chosen)
        self.follows: Mask = (threads[1:] == threads[:-1]) & (threads[1:] != 0)

        # Passages keep their numbers, with the segments laid end to end.
        self._starts = np.cumsum([0, *map(len, self._segments)]).tolist()
        owners = owners_of_passages(self._segments)
        self.note_of_passage = self.notes.new_rows.take(owners)
        is_first = np.diff(owners, prepend=ABSENT) != 0
        bounds = np.append(np.flatnonzero(is_first), len(owners))
        self._first_passage, self._end_passage = bounds.take(chosen), bounds[1:].take(chosen)
        self._later_passages = np.flatnonzero(~is_first & (self.note_of_passage != ABSENT))

    def __len__(self) -> int:
        return len(self.notes)

    @property
    def has_long_notes(self) -> bool:
        return len(self._later_passages) > 0

    @cached_property
    def embedded(self) -> Mask:
        """Whether each note has a vector for every passage."""
        lacks_vector = np.concatenate([each.inverse_norms == 0 for each in self._segments])
        rows = self.note_of_passage[lacks_vector]
        embedded = np.ones(len(self), dtype=np.bool_)
        embedded[rows[rows != ABSENT]] = False
        return embedded

    @cached_property
    def relative_lengths(self) -> Floats:
        lengths: Floats = self.notes["length"]
        return lengths / max(float(lengths.mean(dtype=np.float64)), 1.0)

    @cached_property
    def speakers(self) -> dict[int, int]:
        """The number of turns of each speaker, by the key of their name."""
        keys = self.notes["speaker"]
        names, turns = np.unique(keys[keys != 0], return_counts=True)
        return dict(zip(names.tolist(), turns.tolist(), strict=True))

    @cached_property
    def substance(self) -> Floats:
        """Above 0 for a turn that is longer than the average note, below for a shorter one."""
        substance: Floats = np.log(np.clip(self.relative_lengths, 0.25, 2))
        substance *= self.notes["speaker"] != 0
        return substance

    @cached_property
    def has_facts(self) -> bool:
        has_memories = (self.notes["class"] == CLASSES.index(NoteClass.MEMORY)).any()
        return bool(has_memories and self.facts.any())

    @cached_property
    def facts(self) -> Mask:
        """The short memories that have a vector, and are not turns of a conversation."""
        notes = self.notes
        is_memory = notes["class"] == CLASSES.index(NoteClass.MEMORY)
        is_fact: Mask = is_memory & (notes["length"] <= FACT_KEYWORDS) & (notes["speaker"] == 0)
        return is_fact & self.embedded

    def opening_vectors(self, rows: Rows) -> tuple[Vector, Floats]:
        """The vector of each note's first passage, and the inverse of its length."""
        passages = self._first_passage.take(rows)
        vectors = np.empty((len(rows), self._segments[0].vectors.shape[1]), dtype=np.int8)
        inverse_norms = np.empty(len(rows), dtype=np.float32)
        for segment, start in zip(self._segments, self._starts, strict=False):
            places = np.flatnonzero((passages >= start) & (passages < start + len(segment)))
            own = passages.take(places) - start
            vectors[places] = segment.vectors.take(own, axis=0)
            inverse_norms[places] = segment.inverse_norms.take(own)
        return vectors, inverse_norms

    def cosines(self, query: Vector) -> Floats:
        """Each passage's cosine with the query, or 0 if it has no vector."""
        cosines = np.zeros(len(self.note_of_passage), dtype=np.float32)
        for segment, start in zip(self._segments, self._starts, strict=False):
            if len(segment):
                dots = np.asarray(numkong.dot(segment.vectors, query[np.newaxis]))
                cosines[start : start + len(segment)] = dots * segment.inverse_norms
        cosines /= np.linalg.norm(query.astype(np.float32))
        return cosines

    def occurrences(self, terms: Iterable[str]) -> dict[str, Occurrences]:
        """Each segment is searched once for all the terms, since there may be hundreds of both."""
        terms = list(dict.fromkeys(terms))
        keys = np.array(list(map(term_key, terms)), dtype=np.int64)
        found = [segment.terms.rows_with_each(keys) for segment in self._segments]
        passages = np.concatenate(
            [rows + start for (rows, _), start in zip(found, self._starts, strict=False)],
            dtype=np.intp,
        )
        counts = np.array([counts for _, counts in found])
        if len(found) > 1:
            starts = (counts.cumsum() - counts.ravel()).reshape(counts.shape)
            passages = passages.take(ranges(starts.T.ravel(), counts.T.ravel()))
        ends = counts.sum(axis=0).cumsum()
        rows = self.note_of_passage.take(passages)
        if len(hidden := np.flatnonzero(rows == ABSENT)):
            passages, rows = np.delete(passages, hidden), np.delete(rows, hidden)
            ends -= hidden.searchsorted(ends)
        return {
            term: Occurrences(passages[start:end], rows[start:end])
            for term, (start, end) in zip(terms, pairwise([0, *ends.tolist()]), strict=True)
        }

    def holding(self, occurrences: Occurrences) -> Mask:
        holds = np.zeros(len(self), dtype=np.bool_)
        holds[occurrences.notes] = True
        return holds

    def notes_with(self, term: str) -> Mask:
        key = term_key(term)
        # The spare last place takes the passages of notes that the caller may not read.
        holds = np.zeros(len(self) + 1, dtype=np.bool_)
        for segment, start in zip(self._segments, self._starts, strict=False):
            holds[self.note_of_passage[start:].take(segment.terms.rows_with(key))] = True
        return holds[:ABSENT]

    def best_of_passages(self, values: Floats) -> Floats:
        best: Floats = values.take(self._first_passage)
        later = self._later_passages
        np.maximum.at(best, self.note_of_passage[later], values[later])
        return best

    def passages_of(self, row: int) -> slice:
        return slice(int(self._first_passage[row]), int(self._end_passage[row]))

    def layout_of(self, row: int) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        """The start and end of each of the note's passages, and the role and indent of each."""
        passages = self.passages_of(row)
        number = bisect_right(self._starts, passages.start) - 1
        segment, offset = self._segments[number], self._starts[number]
        own = slice(passages.start - offset, passages.stop - offset)
        return segment.spans[own], segment.shapes[own]
