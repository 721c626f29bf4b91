"""Gives passages their vectors. A passage is pending until the current model has embedded it."""

import logging
import math
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet

from heartwood import background
from heartwood.db import sql
from heartwood.db.batches import batches
from memory.index.embedder import Embedder, current_embedder
from memory.index.passages import passage_text
from memory.index.table import Floats
from memory.index.versions import advance
from memory.models import Note, Passage, Revision
from memory.text.passages import LEAST_MEAN_CHARS, Piece

logger = logging.getLogger(__name__)

# Past this a client would give up, and might write the note again.
INLINE_SECONDS = 20
BATCH = 128
# Each may hold a megabyte.
REVISIONS_AT_ONCE = 32
# The model runs without the GIL. A large machine keeps its other cores for the server.
EMBEDDING_THREADS = min(os.cpu_count() or 1, 4)
# In passages: about a tenth of a second.
SHORT_WRITE = 16


class Waiting(NamedTuple):
    id: int
    note_id: UUID
    revision_id: UUID
    space_id: UUID
    piece: Piece


def pending(embedder: Embedder | None) -> QuerySet[Passage]:
    if embedder is None:
        return Passage.objects.filter(model="")
    # Two ranges, because neither database uses an index for "not equal".
    return Passage.objects.filter(Q(model__lt=embedder.id) | Q(model__gt=embedder.id))


def embed_notes(note_ids: Iterable[UUID], embedder: Embedder, *, seconds: float = math.inf) -> bool:
    """Return whether it finished in about that time."""
    deadline = time.monotonic() + seconds
    passages = Passage.objects.filter(note_id__in=list(note_ids)).exclude(model=embedder.id)
    while embed_waiting(first_batch(passages), embedder) == BATCH:
        if time.monotonic() > deadline:
            return False
    return True


def first_batch(passages: QuerySet[Passage]) -> list[Waiting]:
    rows = passages.values_list(
        "id", "note_id", "note__current_id", "note__space_id", *Piece._fields
    )
    return [Waiting._make([*row[:4], Piece._make(row[4:])]) for row in rows[:BATCH]]


def embed_waiting(batch: list[Waiting], embedder: Embedder) -> int:
    by_space: dict[UUID, list[Passage]] = defaultdict(list)
    for some in batches(sorted(batch, key=attrgetter("revision_id")), REVISIONS_AT_ONCE):
        ids = {each.revision_id for each in some}
        revisions = Revision.objects.only("title", "body").in_bulk(ids)
        for passage_id, note_id, revision_id, space_id, piece in some:
            if revision := revisions.get(revision_id):
                vector = embedder.embed_passage(passage_text(revision, piece)).tobytes()
                by_space[space_id].append(
                    Passage(id=passage_id, note_id=note_id, model=embedder.id, vector=vector)
                )
    for space_id, embedded in by_space.items():
        _store(space_id, embedded)
    return len(batch)


@transaction.atomic
def _store(space_id: UUID, embedded: list[Passage]) -> None:
    """Only updates. A passage that was edited away or erased meanwhile stays gone."""
    if version := advance(space_id):
        sql.update(*embedded, names=("model", "vector"))
        Note.objects.filter(id__in={each.note_id for each in embedded}).update(version=version)


def embed_unsaved(revision: Revision, passages: Iterable[Passage], embedder: Embedder) -> None:
    """Before storing, so that a row is written once, and no running server embeds it too."""
    for passage in passages:
        if passage.model != embedder.id:
            passage.vector = embedder.embed_passage(passage_text(revision, passage)).tobytes()
            passage.model = embedder.id


def embed_if_short(revision: Revision, passages: Sequence[Passage]) -> None:
    """Before a write takes its lock. A long note is stored first, in case its client gives up."""
    embedder = current_embedder()
    if embedder and sum(passage.model != embedder.id for passage in passages) <= SHORT_WRITE:
        with _never_failing_the_write():
            embed_unsaved(revision, passages, embedder)


def embed_rest(note_id: UUID, stored: Sequence[Passage] | None = None) -> None:
    """After the commit. It costs nothing if the passages just `stored` have their vectors."""
    embedder = current_embedder()
    if embedder and (stored is None or any(passage.model != embedder.id for passage in stored)):
        with _never_failing_the_write():
            if not embed_notes([note_id], embedder, seconds=INLINE_SECONDS):
                embed_later()


@contextmanager
def _never_failing_the_write() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.exception("A note could not be embedded. It is left to the background task.")
        embed_later()


def is_still_embedding(revision: Revision) -> bool:
    """Whether a note was too long for `embed_rest` to finish."""
    is_long = len(revision.body) > BATCH * LEAST_MEAN_CHARS
    return is_long and pending(current_embedder()).filter(note__current=revision).exists()


def embed_later() -> None:
    background.wake("memory.embed_pending")


def unit(stored: bytes | memoryview) -> Floats:
    """A stored vector at length 1."""
    vector = np.frombuffer(stored, dtype=np.int8).astype(np.float32)
    vector /= np.linalg.norm(vector)
    return vector
