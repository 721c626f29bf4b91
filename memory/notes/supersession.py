"""Follows `supersedes` links for writes. They are read from the index, so none costs a scan."""

from collections.abc import Collection
from dataclasses import replace
from uuid import UUID

from heartwood.errors import Invalid
from memory.access import Access
from memory.index.cache import readable_corpus
from memory.index.embedder import current_embedder
from memory.index.table import NoteTable


def indexed_notes(access: Access, space_id: UUID) -> NoteTable:
    """Call it once before taking the space's lock, since loading a large space takes seconds."""
    return readable_corpus(access, access.space_by_id(space_id).slug, current_embedder()).notes


def under_lock(access: Access, space_id: UUID, version: int) -> Access:
    """For a writer that has advanced the space to `version`: all that others have committed.

    Read the index with it before storing anything, or the index might keep what is rolled back.
    """
    return at_version(access, space_id, max(version - 1, 0))


def at_version(access: Access, space_id: UUID, version: int) -> Access:
    spaces = (
        replace(space, version=version) if space.id == space_id else space
        for space in access.spaces
    )
    return replace(access, spaces=tuple(spaces))


def successor_ids(notes: NoteTable, note_id: UUID) -> list[UUID]:
    """The earliest first."""
    row = notes.row_of(note_id)
    rows = [] if row is None else sorted(notes.successors_of(row), key=notes.occurred_at)
    return list(map(notes.note_id, rows))


def refuse_cycle(notes: NoteTable, note_id: UUID, targets: Collection[UUID]) -> None:
    """Notes that retired each other would all drop out of recall."""
    unvisited = [row for row in [notes.row_of(note_id)] if row is not None]
    reached = set(unvisited)
    while unvisited:
        later = set(notes.successors_of(unvisited.pop())) - reached
        reached |= later
        unvisited += later
    if note_id in targets or not reached.isdisjoint(map(notes.row_of, targets)):
        raise Invalid.about("supersedes", "A note cannot supersede itself or its successor.")
