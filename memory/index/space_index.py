"""Brings a space's index up to date from the database, which is the truth."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import Case, Q, When
from django.db.models.functions import Left

from memory.access import OpenSpace
from memory.index.embedder import Embedder
from memory.index.segments import PassageFacts, Segment, with_segment
from memory.index.table import NoteFacts, id_key
from memory.models import Passage
from memory.text.speakers import OPENING_CHARS, speaker_of

CHUNK = 4096

_LABEL_COLUMNS = {
    "note_id": "note_id",
    "revision_id": "note__current_id",
    "note_class": "note__note_class",
    "position": "note__position",
    **{
        name: f"note__current__{name}"
        for name in (
            "occurred_at",
            "expires_at",
            "kind",
            "classification",
            "category",
            "tags",
        )
    },
}
_NOTE_COLUMNS = (
    *_LABEL_COLUMNS.values(),
    "note__current__thread",
    "note__current__supersedes",
    "note__trashed_at",
    "asks",
    "opening",
)
_OPENING_OF_A_TURN = Case(
    When(Q(start=0) & ~Q(note__current__thread=""), then=Left("note__current__body", OPENING_CHARS))
)
_PASSAGE_COLUMNS = ("start", "end", "terms", "model", "vector")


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
    changes = _changed_notes(space.id, since=index.version, model_id=index.model_id)
    while chunk := list(islice(changes, CHUNK)):
        if index.segments:
            keys = np.array([id_key(facts.note_id) for facts, _ in chunk], dtype=np.int64)
            segments = tuple(segment.without(keys) for segment in segments)
        present = [(facts, passages) for facts, passages in chunk if passages]
        segments = with_segment(segments, Segment.of(present, embedder.width if embedder else 0))
    return SpaceIndex(index.epoch, index.model_id, space.version, segments)


def _changed_notes(
    space_id: UUID, *, since: int, model_id: str
) -> Iterator[tuple[NoteFacts, list[PassageFacts]]]:
    """Each note with its passages, or with none if it is in the trash.

    It is one query, so that a note's labels and its passages come from the same moment.
    """
    rows = (
        Passage.objects.filter(note__space_id=space_id, note__version__gt=since)
        .order_by("note__version", "note__position", "start")
        .annotate(opening=_OPENING_OF_A_TURN)
        .values_list(*_NOTE_COLUMNS, *_PASSAGE_COLUMNS)
    )
    for _, group in groupby(rows.iterator(CHUNK), key=itemgetter(0)):
        yield _note_from(list(group), space_id, model_id)


def _note_from(
    rows: list[tuple[Any, ...]], space_id: UUID, model_id: str
) -> tuple[NoteFacts, list[PassageFacts]]:
    *labels, thread, supersedes, trashed_at, asks, _ = rows[-1][: -len(_PASSAGE_COLUMNS)]
    opening = rows[0][len(_NOTE_COLUMNS) - 1]
    passages = [
        PassageFacts(start, end, terms, vector if model == model_id else b"")
        for *_, start, end, terms, model, vector in rows
    ]
    facts = NoteFacts(
        **dict(zip(_LABEL_COLUMNS, labels, strict=True)),
        space=id_key(space_id),
        thread=thread and f"{space_id.int} {thread}",
        supersedes=[UUID(target) for target in supersedes],
        length=sum(len(passage.terms) for passage in passages) // 8,
        asks=asks,
        speaker=speaker_of(opening) if opening else "",
    )
    return facts, [] if trashed_at else passages
