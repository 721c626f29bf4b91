"""Brings a space's index up to date from the database, which is the truth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import BinaryField, Case, F, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Cast, Greatest, Left

from memory.access import OpenSpace
from memory.index.embedder import Embedder
from memory.index.segments import PassageColumns, Segment, with_segment
from memory.index.table import NoteFacts, NoteTable, id_key
from memory.models import Note, Passage
from memory.text.markdown import Role
from memory.text.speakers import OPENING_CHARS

PASSAGES_A_CHUNK = 8192
# Chinese has ten times as many keywords to a passage as English.
TERM_BYTES_A_CHUNK = 4 * 2**20
ROWS_A_FETCH = 1024


def _as_text(path: str) -> Cast:
    return Cast(path, TextField())


_WRITTEN_AT = Greatest("note__created_at", "note__current__created_at")
_OPENS_A_TURN = Q(start=0) & ~Q(note__current__thread="")
_FACTS: dict[str, Any] = {
    "note_id": _as_text("note_id"),
    "revision_id": _as_text("note__current_id"),
    "is_scheduled": Case(When(note__current__occurred_at__gt=_WRITTEN_AT, then=1), default=0),
    "note_class": F("note__note_class"),
    "position": F("note__position"),
    "wording": F("wording"),
    "asks": F("asks"),
    "opening": Case(When(_OPENS_A_TURN, then=Left("note__current__body", OPENING_CHARS))),
    **{
        name: _as_text(f"note__current__{name}")
        for name in ("occurred_at", "expires_at", "tags", "supersedes")
    },
    **{
        name: F(f"note__current__{name}")
        for name in ("kind", "classification", "category", "thread")
    },
}
_WIDTH = len(NoteFacts._fields)
_ROLE = _WIDTH + PassageColumns._fields.index("roles")
_TERMS = _WIDTH + PassageColumns._fields.index("terms")

# A row for each of one note's passages: the note's facts, the passage, and when it was trashed.
_NoteRows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class SpaceIndex:
    epoch: UUID
    model_id: str
    version: int = 0
    segments: tuple[Segment, ...] = ()

    @cached_property
    def nbytes(self) -> int:
        # Each segment's arrays and objects cost a few kilobytes however small they are.
        return sum(segment.nbytes + 4096 for segment in self.segments) + 1024


def caught_up(index: SpaceIndex, space: OpenSpace, embedder: Embedder | None) -> SpaceIndex:
    """Apply the changes since `index.version`.

    The query may also see changes newer than `space.version`. They are applied again next time,
    which does no harm.
    """
    segments = index.segments
    for notes in _changed_notes(space.id, since=index.version, model_id=index.model_id):
        if index.segments:
            keys = np.array([id_key(UUID(rows[0][0])) for rows in notes], dtype=np.int64)
            segments = tuple(segment.without(keys) for segment in segments)
        if present := [rows for rows in notes if rows[0][-1] is None]:
            width = embedder.width if embedder else 0
            segments = with_segment(segments, _segment_of(present, space.id, width))
    segments = tuple(filter(len, segments))
    return SpaceIndex(index.epoch, index.model_id, space.version, segments)


def without_erased(index: SpaceIndex, space: OpenSpace) -> SpaceIndex:
    """Deleted rows leave nothing to catch up from, so it keeps the notes that are still there."""
    left = Note.objects.filter(space_id=space.id).values_list("position", flat=True)
    positions = np.fromiter(left.iterator(ROWS_A_FETCH), dtype=np.int64)
    thinned = (each.keeping(np.isin(each.notes["position"], positions)) for each in index.segments)
    return replace(index, epoch=space.epoch, segments=tuple(filter(len, thinned)))


@cache
def _passage_rows(model_id: str) -> QuerySet[Passage, tuple[Any, ...]]:
    """Built once, since that takes longer than loading an end user's whole space."""
    vector = Case(
        When(model=model_id, then="vector"), default=Value(b""), output_field=BinaryField()
    )
    return Passage.objects.order_by("note__version", "note__position", "start").values_list(
        *(_FACTS[name] for name in NoteFacts._fields),
        *("start", "end", "role", "indent", "terms", vector, _as_text("note__trashed_at")),
    )


def _changed_notes(space_id: UUID, *, since: int, model_id: str) -> Iterator[list[_NoteRows]]:
    """It is one query, so that a note's labels and its passages come from the same moment."""
    rows = _passage_rows(model_id).filter(note__space_id=space_id, note__version__gt=since)
    notes, passages, term_bytes = [], 0, 0
    for _, group in groupby(rows.iterator(ROWS_A_FETCH), key=itemgetter(0)):
        notes.append(list(group))
        for row in notes[-1]:
            passages, term_bytes = passages + 1, term_bytes + len(row[_TERMS])
        if passages >= PASSAGES_A_CHUNK or term_bytes >= TERM_BYTES_A_CHUNK:
            yield notes
            notes, passages, term_bytes = [], 0, 0
    if notes:
        yield notes


def _segment_of(notes: list[_NoteRows], space_id: UUID, width: int) -> Segment:
    # A note asks if the last passage of its body does.
    last = [rows[-2 if rows[-1][_ROLE] == Role.PROPERTIES else -1] for rows in notes]
    facts = [
        (*rows[0][: _WIDTH - 1], end[_WIDTH - 1]) for rows, end in zip(notes, last, strict=True)
    ]
    passages = PassageColumns(
        *zip(*(row[_WIDTH:-1] for rows in notes for row in rows), strict=True)
    )
    owners = np.repeat(np.arange(len(notes), dtype=np.int32), list(map(len, notes)))
    lengths = np.bincount(owners, passages.term_counts())
    return Segment.of(
        NoteTable.of(facts, space_id=space_id, lengths=lengths), owners, passages, width
    )
