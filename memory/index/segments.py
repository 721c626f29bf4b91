"""A space's index is a few immutable segments, so that readers need no lock.

A change adds a small segment and marks the rows that it replaces as dead. Small segments merge
into larger ones, up to a size that keeps any one merge short.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from memory.index.postings import Postings, Rows, renumbering
from memory.index.table import Floats, Mask, NoteTable, Selection

MAX_PASSAGES = 32_768
MAX_TERMS = 1_500_000
MERGE_RATIO = 3


class PassageColumns(NamedTuple):
    starts: Sequence[int] = ()
    ends: Sequence[int] = ()
    roles: Sequence[int] = ()
    indents: Sequence[int] = ()
    terms: Sequence[bytes] = ()
    vectors: Sequence[bytes] = ()  # Empty until the current model has embedded it.

    def term_counts(self) -> Rows:
        return np.fromiter(map(len, self.terms), dtype=np.intp, count=len(self.terms)) // 8


@dataclass(frozen=True)
class Segment:
    notes: NoteTable
    alive: Mask

    # One row a passage, grouped by note.
    note_of_passage: Rows
    spans: NDArray[np.int32]
    shapes: NDArray[np.uint8]  # Its role and its indent.
    vectors: NDArray[np.int8]
    inverse_norms: Floats  # 0 where there is no vector.
    terms: Postings

    @classmethod
    def of(cls, notes: NoteTable, owners: Rows, passages: PassageColumns, width: int) -> Self:
        """`owners` has the row in `notes` of each passage."""
        missing = bytes(width)
        vectors = np.frombuffer(
            b"".join([vector or missing for vector in passages.vectors]), dtype=np.int8
        ).reshape(len(owners), width)
        norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32), dtype=np.float32)
        return cls(
            notes=notes,
            alive=np.ones(len(notes), dtype=np.bool_),
            note_of_passage=owners,
            spans=np.array([passages.starts, passages.ends], dtype=np.int32).T,
            shapes=np.array([passages.roles, passages.indents], dtype=np.uint8).T,
            vectors=vectors,
            inverse_norms=np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0),
            terms=Postings.sorted(
                np.frombuffer(b"".join(passages.terms), dtype="<i8"),
                np.repeat(np.arange(len(owners), dtype=np.int32), passages.term_counts()),
            ),
        )

    @classmethod
    def empty(cls) -> Self:
        return cls.of(NoteTable.of([]), np.zeros(0, dtype=np.int32), PassageColumns(), 0)

    @classmethod
    def merge(cls, segments: Sequence["Segment"]) -> Self:
        alive = np.concatenate([segment.alive for segment in segments])
        owners = owners_of_passages(segments)
        kept_notes, kept = np.flatnonzero(alive), np.flatnonzero(alive[owners])
        notes = Selection([segment.notes for segment in segments], kept_notes)
        return cls(
            notes=notes.copy(),
            alive=alive[kept_notes],
            note_of_passage=notes.new_rows[owners[kept]],
            spans=np.concatenate([segment.spans for segment in segments])[kept],
            shapes=np.concatenate([segment.shapes for segment in segments])[kept],
            vectors=np.concatenate([segment.vectors for segment in segments])[kept],
            inverse_norms=np.concatenate([segment.inverse_norms for segment in segments])[kept],
            terms=Postings.join(
                [segment.terms for segment in segments],
                [len(segment) for segment in segments],
                renumbering(kept, len(owners)),
            ),
        )

    def __len__(self) -> int:
        return len(self.spans)

    def without(self, note_keys: NDArray[np.int64]) -> "Segment":
        replaced = np.isin(self.notes["key"], note_keys)
        if not replaced.any():
            return self
        thinned = replace(self, alive=self.alive & ~replaced)
        is_mostly_alive = thinned.alive[self.note_of_passage].mean() > 0.7
        return thinned if is_mostly_alive else Segment.merge([thinned])

    def keeping(self, kept: Mask) -> "Segment":
        """Unlike `without`, it leaves nothing of the other notes in memory."""
        return self if kept.all() else Segment.merge([replace(self, alive=self.alive & kept)])

    @property
    def nbytes(self) -> int:
        parts = (self.note_of_passage, self.spans, self.shapes, self.vectors, self.inverse_norms)
        return self.notes.nbytes + self.terms.nbytes + sum(part.nbytes for part in parts)


def owners_of_passages(segments: Sequence[Segment]) -> Rows:
    """For each passage, its note's row, with the segments laid end to end."""
    starts = np.cumsum([0, *(len(segment.notes) for segment in segments[:-1])], dtype=np.int32)
    return np.concatenate(
        [segment.note_of_passage + start for segment, start in zip(segments, starts, strict=True)]
    )


def with_segment(segments: Iterable[Segment], new: Segment) -> tuple[Segment, ...]:
    stack = [segment for segment in (*segments, new) if len(segment)]
    while (
        len(stack) > 1
        and len(stack[-2]) <= MERGE_RATIO * len(stack[-1])
        and len(stack[-2]) + len(stack[-1]) <= MAX_PASSAGES
        and len(stack[-2].terms.keys) + len(stack[-1].terms.keys) <= MAX_TERMS
    ):
        stack[-2:] = [Segment.merge(stack[-2:])]
    return tuple(stack)
