"""Takes an import back, but for the notes on which someone has worked since."""

from collections import Counter
from enum import StrEnum
from graphlib import TopologicalSorter
from uuid import UUID

from django.db import transaction
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.utils import timezone

from heartwood.db.batches import batches
from heartwood.errors import NotFound, Stale
from heartwood.seen import Seen
from memory.access import Access
from memory.index.versions import advance
from memory.models import Import, ImportChange, ImportRecord, Pin
from memory.notes.changes import revert_note
from memory.notes.supersession import indexed_notes
from memory.notes.trash import trash_note

NOTES_TRASHED_AT_ONCE = 25


class Standing(StrEnum):
    """What has become of an import's change. The first two can be taken back."""

    CREATED = "created"
    UPDATED = "updated"
    TAKEN_BACK = "taken back"
    TRASHED = "in the trash"
    EDITED = "edited since"
    PINNED = "pinned"
    SHARED = "imported by another member too"


KEPT = (Standing.EDITED, Standing.PINNED, Standing.SHARED)


def own_imports(access: Access) -> QuerySet[Import]:
    spaces = [space.id for space in access.spaces]
    runs = Import.objects.filter(user=access.actor.user_id, space__in=spaces)
    return runs.select_related("space").order_by("-created_at")


def changes_of(access: Access, run: Import) -> QuerySet[ImportChange]:
    """Those of notes that may be read, each with its `standing`."""
    # Another member's own pins are theirs alone to know of.
    pins = Pin.objects.filter(note=OuterRef("note"), space__in=[each.id for each in access.spaces])
    # They were told that their file's note is there, as this import left it.
    others = ImportRecord.objects.filter(
        note=OuterRef("note"), revision__gte=OuterRef("after"), user__isnull=False
    ).exclude(user=run.user_id)
    standing = Case(
        When(is_taken_back=True, then=Value(Standing.TAKEN_BACK.value)),
        When(note__trashed_at__isnull=False, then=Value(Standing.TRASHED.value)),
        When(~Q(note__current__number=F("after")), then=Value(Standing.EDITED.value)),
        When(Exists(others), then=Value(Standing.SHARED.value)),
        When(before__gt=0, then=Value(Standing.UPDATED.value)),
        When(Exists(pins), then=Value(Standing.PINNED.value)),
        default=Value(Standing.CREATED.value),
    )
    return run.changes.filter(access.readable("note__")).annotate(standing=standing).order_by("id")


def count_standings(access: Access, run: Import) -> Counter[Standing]:
    return Counter(map(Standing, changes_of(access, run).values_list("standing", flat=True)))  # type: ignore[misc]


def take_back(*, access: Access, run: Import) -> None:
    """Its new notes go to the trash, and the others get their earlier text as a new revision.

    It works in short transactions, and goes on where it stopped when it is called again.
    """
    access.require_write(access.space_by_id(run.space_id))
    changes = changes_of(access, run)
    open_changes = changes.filter(Q(standing__in=[Standing.CREATED, Standing.UPDATED]))
    rows = list(open_changes.values_list("note", "before", "note__current__supersedes"))
    for note_id in _successors_first(
        {note: links for note, before, links in rows if before or links}
    ):
        if change := open_changes.filter(note=note_id).first():
            if change.before:
                _revert(access, change)
            else:
                indexed_notes(access, run.space_id)
                _trash(access, run, open_changes.filter(note=note_id))
    plain = [note for note, before, links in rows if not (before or links)]
    for note_ids in batches(plain, NOTES_TRASHED_AT_ONCE):
        _trash(access, run, open_changes.filter(note__in=note_ids))
    Import.objects.filter(id=run.id, taken_back_at=None).update(taken_back_at=timezone.now())


def _successors_first(links: dict[UUID, list[str]]) -> list[UUID]:
    """Trashing a note revises those that supersede it, which would then seem edited."""
    successors: dict[UUID, list[UUID]] = {note_id: [] for note_id in links}
    for note_id, targets in links.items():
        for target in successors.keys() & map(UUID, targets):
            successors[target].append(note_id)
    return list(TopologicalSorter(successors).static_order())


@transaction.atomic
def _trash(access: Access, run: Import, changes: QuerySet[ImportChange]) -> None:
    # Under the space's lock, no note is edited between this look and its trashing.
    advance(run.space_id, steps=0)
    note_ids = list(changes.values_list("note", flat=True))
    for note_id in note_ids:
        trash_note(access=access, note_id=note_id)
    run.changes.filter(note__in=note_ids).update(is_taken_back=True)


def _revert(access: Access, change: ImportChange) -> None:
    note_id, seen = change.note_id, Seen(str(change.after))
    try:
        number = revert_note(access=access, note_id=note_id, number=change.before, seen=seen).number
    except (Stale, NotFound):
        return  # Someone else was quicker, and their work stays.
    changes = ImportChange.objects.filter(note=note_id)
    with transaction.atomic():
        changes.filter(id=change.id).update(is_taken_back=True)
        # This revision is no one's later work: not to the import before, nor to the next.
        changes.filter(after=change.before, is_taken_back=False).update(after=number)
        records = ImportRecord.objects.filter(note=note_id)
        records.filter(revision=change.before).update(revision=number)
        # An edit that the import overwrote is back, and the next one must meet it again.
        base = change.base if change.base < change.before else number
        records.filter(revision=change.after).update(revision=base)
