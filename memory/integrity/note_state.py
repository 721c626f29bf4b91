"""Checks what decides how a note is shown, and no digest covers. Each function raises `Fault`.

Whatever is compared comes from one statement, so writers that carry on cannot upset it.
"""

from collections import defaultdict
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import cast
from uuid import UUID

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet, UUIDField, Value
from django.db.models.functions import Cast, Length, Replace, StrIndex, Substr

from audit.models import Entry
from audit.proof.faults import Fault
from heartwood.db.batches import batches
from memory import events
from memory.models import Note, Passage, Revision
from memory.text.passages import Span

# A body can be 1 MiB.
BODIES_A_QUERY = 50
BEFORE_NOTE_ID = '"note_id":"'
UUID_CHARS = 36


def require_newest_revisions(notes: QuerySet[Note]) -> None:
    # No join on `current`, which would pass over a note that points at nothing.
    newer = Revision.objects.filter(note=OuterRef("note"), number__gt=OuterRef("number"))
    shown = Revision.objects.filter(~Exists(newer), note=OuterRef("id"), id=OuterRef("current_id"))
    _require_none(notes.filter(~Exists(shown)), "it does not show its newest revision")


def require_recorded_trash(notes: QuerySet[Note], log_id: UUID) -> None:
    """The database finds each note's last move, so that no list of the trash is held here."""
    trashed, restored = events.NOTE_TRASHED.name, events.NOTE_RESTORED.name
    note_id = Substr(
        "row", StrIndex("row", Value(BEFORE_NOTE_ID)) + len(BEFORE_NOTE_ID), UUID_CHARS
    )
    last_trashed = (
        Entry.objects.filter(log_id=log_id, event__in=[trashed, restored])
        .values(note_id=Cast(Replace(note_id, Value("-")), UUIDField()))
        .annotate(last=Max("seq"), last_trashed=Max("seq", filter=Q(event=trashed)))
        .filter(last=F("last_trashed"))
        .values("note_id")
    )
    recorded, in_trash = Q(id__in=last_trashed), Q(trashed_at__isnull=False)
    _require_none(
        notes.filter((in_trash & ~recorded) | (~in_trash & recorded)),
        "no row records its move into or out of the trash",
    )


def require_whole_passages(notes: QuerySet[Note]) -> None:
    """Recall quotes passages, so one that skips a word changes what the note says."""
    passages = Passage.objects.filter(note=OuterRef("id"))
    others = Passage.objects.filter(note=OuterRef("note")).exclude(id=OuterRef("id"))
    whole = passages.filter(~Exists(others), start=0, end=Length(OuterRef("current__body")))
    # Most notes are a single passage, and those never leave the database.
    split = notes.filter(~Exists(whole)).values_list("id", flat=True)
    with closing(cast("Generator[UUID]", split.iterator())) as note_ids:
        for batch in batches(note_ids, BODIES_A_QUERY):
            _require_coverage(batch)


def _require_coverage(note_ids: list[UUID]) -> None:
    spans: dict[UUID, list[Span]] = defaultdict(list)
    notes = Note.objects.filter(id__in=note_ids).order_by("passages__start", "passages__end")
    for current_id, start, end in notes.values_list("current", "passages__start", "passages__end"):
        spans[current_id].append((start, end))
    revisions = Revision.objects.filter(id__in=spans)
    for revision_id, note_id, body in revisions.values_list("id", "note_id", "body"):
        if not _covers(spans[revision_id], body):
            raise _changed(note_id, "its passages do not cover its text")


def _covers(spans: Iterable[Span], body: str) -> bool:
    """Any split will do, as the note may be older than today's way of splitting."""
    reached = 0
    for start, end in spans:
        if not (isinstance(start, int) and isinstance(end, int)):
            return False
        if not reached <= start <= end <= len(body) or body[reached:start].strip():
            return False
        reached = end
    return not body[reached:].strip()


def _require_none(notes: QuerySet[Note], problem: str) -> None:
    for note_id in notes.values_list("id", flat=True)[:1]:
        raise _changed(note_id, problem)


def _changed(note_id: UUID, problem: str) -> Fault:
    return Fault(f"The note {note_id} was changed: {problem}.")
