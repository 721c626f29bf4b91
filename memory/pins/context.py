"""Fits a caller's pinned notes into a word budget. The tool and its preview both come here."""

from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor
from memory import events
from memory.access import Access
from memory.index.cache import readable_corpus
from memory.index.embedder import current_embedder
from memory.index.table import NoteTable
from memory.models import PERSONAL, Note, Pin, Revision
from memory.pins.visibility import visible_pins
from memory.recall.confirmations import latest_confirmation
from memory.recall.filtering import REASONS, screen
from memory.recall.outcomes import Reason, describe
from memory.recall.question import Filters, Question
from memory.text.words import count_words


@dataclass(frozen=True, kw_only=True)
class PinnedNote:
    """A pin's outcome. `reason` is None if the note is loaded."""

    pinned: Note
    # Of the pinned note, or of the one that has since confirmed it.
    revision: Revision
    pinned_to: str
    set_name: str
    words: int
    reason: Reason | None
    detail: str
    successor_id: UUID | None


@dataclass(frozen=True)
class Context:
    pins: list[PinnedNote]

    @property
    def loaded(self) -> list[PinnedNote]:
        return [pin for pin in self.pins if pin.reason is None]

    @property
    def dropped(self) -> list[PinnedNote]:
        return [pin for pin in self.pins if pin.reason]

    @property
    def words(self) -> int:
        return sum(pin.words for pin in self.loaded)


def load_context(
    *, access: Access, space: str | None, budget_words: int, previewed_by: Actor | None = None
) -> Context:
    """A preview is the read of the person who asked for it, and not of their agent."""
    context = assemble_context(access=access, space=space, budget_words=budget_words)
    with transaction.atomic():
        chain.append(
            events.CONTEXT_LOADED,
            actor=previewed_by or access.actor,
            data={
                "settings": {
                    "space_id": str(access.space(space).id) if space else None,
                    "budget_words": budget_words,
                },
                "results": [
                    {"note_id": str(pin.revision.note_id), "revision": pin.revision.number}
                    for pin in context.loaded
                ],
                "dropped": [
                    {"note_id": str(pin.revision.note_id), "reason": str(pin.reason)}
                    for pin in context.dropped
                ],
            },
        )
    return context


def assemble_context(*, access: Access, space: str | None, budget_words: int | None) -> Context:
    """Notes load whole and in order. One that does not fit is skipped, and packing goes on."""
    pins = _pins_in_order(access, space)
    if not pins:
        return Context([])
    table = readable_corpus(access, None, current_embedder()).notes
    verdicts = screen(table, Filters(), timezone.now())
    notes = _standing_notes(access, table, pins)

    # Pinned notes may be far larger than the budget, so only those that load keep their text.
    bodies = Revision.objects.filter(id__in=[note.current_id for note in notes]).values_list(
        "id", "body"
    )
    word_counts = {id_: count_words(body) for id_, body in bodies.iterator(chunk_size=10)}

    outcomes, used = [], 0
    for pin, note in zip(pins, notes, strict=True):
        revision, row = note.current, table.row_of(note.id)
        revision.note = note
        if (words := word_counts.get(revision.id)) is None:
            continue  # Erased a moment ago.
        reason = None if row is None else REASONS[verdicts[row]]
        if reason is None and budget_words is not None and used + words > budget_words:
            reason = Reason.BUDGET
        used += 0 if reason else words
        successor = _successor(access, table, row) if reason is Reason.SUPERSEDED else None
        outcomes.append(
            PinnedNote(
                pinned=pin.note,
                revision=revision,
                pinned_to=access.space_by_id(pin.space_id).slug,
                set_name=pin.set_name,
                words=words,
                reason=reason,
                detail=_detail(reason, revision, successor) if reason else "",
                successor_id=successor.note_id if successor else None,
            )
        )
    loaded = [each.revision for each in outcomes if each.reason is None]
    texts = dict(bodies.filter(id__in=[revision.id for revision in loaded]))
    for revision in loaded:
        revision.body = texts.get(revision.id, "")
    return Context(outcomes)


def _pins_in_order(access: Access, space: str | None) -> list[Pin]:
    """The personal space's come first. A note that is pinned twice counts where it comes first."""
    spaces = sorted(access.spaces_to_read(space), key=lambda each: each.slug != PERSONAL)
    space_ids = [each.id for each in spaces]
    pins = (
        visible_pins(access)
        .filter(space_id__in=space_ids)
        .select_related("note__current__author")
        .defer("note__current__body")
    )
    by_note: dict[UUID, Pin] = {}
    for pin in sorted(pins, key=lambda each: space_ids.index(each.space_id)):
        by_note.setdefault(pin.note_id, pin)
    return list(by_note.values())


def _standing_notes(access: Access, table: NoteTable, pins: list[Pin]) -> list[Note]:
    """Each pin's note, or its latest confirmation unless another pin brings that already."""
    taken = {pin.note_id for pin in pins}
    notes = []
    for pin in pins:
        note, row = pin.note, table.row_of(pin.note_id)
        if row is not None and table.successor_of(row) is not None:
            latest = latest_confirmation(access, note, as_of=None)
            note = note if latest.id in taken else latest
            taken.add(note.id)
        notes.append(note)
    return notes


def _successor(access: Access, table: NoteTable, row: int | None) -> Revision | None:
    if row is None or (successor := table.successor_of(row)) is None:
        return None
    note = access.notes().filter(id=table.note_id(successor)).select_related("current").first()
    return note.current if note else None


def _detail(reason: Reason, revision: Revision, successor: Revision | None) -> str:
    return describe(
        reason,
        Question(query=""),
        nuance=None,
        kind=revision.kind,
        note_class=revision.note.note_class,
        successor_title=successor.title if successor else "",
    )
