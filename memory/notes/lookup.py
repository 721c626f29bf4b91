"""Opening one note. Each attempt gets its chain row, whether or not it finds one."""

from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from audit import chain
from heartwood.errors import Conflict, NotFound, Refusal
from heartwood.unicode import normalized
from memory import events
from memory.access import Access
from memory.index.cache import readable_corpus
from memory.index.embedder import current_embedder
from memory.models import Note, Revision
from memory.notes.labels import labels_of, readable_among
from memory.recall.capture import capture_open

MAX_NAMESAKES = 20


@dataclass(frozen=True)
class OpenedNote:
    """`supersedes` and `superseded_by` name only notes that the reader may read."""

    note: Note
    revision: Revision
    space: str
    supersedes: list[UUID]
    superseded_by: UUID | None


def open_note(
    *,
    access: Access,
    note_id: UUID | None = None,
    title: str = "",
    space: str | None = None,
    number: int | None = None,
    trashed: bool | None = False,
) -> OpenedNote:
    """Open by ID, or else by exact title."""
    space_ids = [each.id for each in access.spaces_to_read(space)]
    asked_for = str(note_id) if note_id else title
    try:
        note = (
            access.note(note_id, trashed=trashed) if note_id else _titled(access, title, space_ids)
        )
        if note.space_id not in space_ids:
            raise NotFound.about("note_id", "There is no such note in that space.")
        revision = revision_of(access, note, number) if number else note.current
    except Refusal as refusal:
        namesakes = refusal.notes if isinstance(refusal, _Namesakes) else []
        _record(access, asked_for, space, [each.current for each in namesakes], opened=False)
        raise

    slug = access.space_by_id(note.space_id).slug
    table = readable_corpus(access, slug, current_embedder()).notes
    row = table.row_of(note.id)
    successor = None if row is None else table.successor_of(row)
    opened = OpenedNote(
        note=note,
        revision=revision,
        space=slug,
        supersedes=readable_among(access, labels_of(revision)["supersedes"]),
        superseded_by=None if successor is None else table.note_id(successor),
    )
    revision.note = note
    _record(access, asked_for, space, [revision], opened=True)
    return opened


def revision_of(access: Access, note: Note, number: int) -> Revision:
    try:
        return access.revisions(note).get(number=number)
    except Revision.DoesNotExist:
        raise NotFound.about(
            "revision", f"There is no revision {number}. The newest is {note.current.number}."
        ) from None


class _Namesakes(Conflict):
    def __init__(self, access: Access, notes: list[Note]) -> None:
        choices = [
            f"{note.id} (in {access.space_by_id(note.space_id).slug}, {note.created_at:%Y-%m-%d})"
            for note in notes
        ]
        super().__init__(
            f"Several notes have this title. Call again with one note_id: {'; '.join(choices)}.",
            fields={"title": choices},
        )
        self.notes = notes


def _titled(access: Access, title: str, space_ids: list[UUID]) -> Note:
    spellings = {title, normalized("NFC", title), normalized("NFD", title)}
    notes = list(
        access.notes()
        .filter(space_id__in=space_ids, current__title__in=spellings)
        .select_related("current__note")
        .defer("current__body")
        .order_by("-created_at", "-position")[:MAX_NAMESAKES]
    )
    if not notes:
        raise NotFound.about("title", "No note has exactly this title. Try search.")
    if len(notes) > 1:
        raise _Namesakes(access, notes)
    return access.note(notes[0].id)


@transaction.atomic
def _record(
    access: Access, asked_for: str, space: str | None, named: list[Revision], *, opened: bool
) -> None:
    if access.actor.is_agent:
        capture_open(access, asked_for=asked_for, space=space, revisions=named)
    chain.append(
        events.NOTE_OPENED,
        actor=access.actor,
        data={
            "opened": opened,
            "results": [{"note_id": str(each.note_id), "revision": each.number} for each in named],
        },
    )
