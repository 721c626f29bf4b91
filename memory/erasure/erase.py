"""Previews an erasure, and carries it out."""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from uuid import UUID

from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.db.models import Q, QuerySet

from audit import chain
from heartwood.actor import Actor
from heartwood.db.batches import batches
from heartwood.seen import ANYTHING, Seen
from memory import events
from memory.access import access_for_person
from memory.erasure.sqlite_scrub import request_scrub, scrub
from memory.erasure.targets import Selector, Target, find_target
from memory.erasure.traces import Traces
from memory.index.versions import advance
from memory.models import Note, Proposal, Revision, Space

# Keeps a chain row far below the size that verifiers accept.
NOTE_IDS_A_ROW = 100_000


@dataclass(frozen=True, kw_only=True)
class Counts:
    notes: int
    revisions: int
    proposals: int
    retrieval_lines: int
    blind_spots: int
    explanations: int
    checks: int

    def __str__(self) -> str:
        return ", ".join(
            f"{count:,} {name.removesuffix('s') if count == 1 else name}"
            for name, count in self.by_name().items()
        )

    def by_name(self) -> dict[str, int]:
        return {name.replace("_", " "): count for name, count in asdict(self).items()}


@dataclass(frozen=True, kw_only=True)
class Preview:
    """`state` changes when a note joins or leaves `notes`, or is edited."""

    notes: QuerySet[Note]
    counts: Counts
    state: str


@dataclass(frozen=True, kw_only=True)
class Erased:
    """`is_scrubbed` is false while SQLite's files may still hold the bytes."""

    counts: Counts
    is_scrubbed: bool


def preview_erasure(*, actor: Actor, selector: Selector, value: str) -> Preview:
    target = find_target(actor=actor, selector=selector, value=value)
    notes = target.notes()
    # Taken first, so that a note which arrives while this counts makes the preview stale.
    state = state_of(countable(actor, notes))
    traces = Traces(actor, target, set(notes.values_list("id", flat=True)))
    counts = Counts(**_count(actor, target), **traces.count())
    return Preview(notes=countable(actor, notes), counts=counts, state=state)


def erase(*, actor: Actor, selector: Selector, value: str, seen: Seen = ANYTHING) -> Erased:
    """Call this outside a transaction, because SQLite's files are rewritten after the commit."""
    target = find_target(actor=actor, selector=selector, value=value)
    with transaction.atomic(durable=True):
        target, space_ids = _lock_spaces(target)
        notes = target.notes()
        seen.require(
            state_of(countable(actor, notes)),
            otherwise="Nothing was erased, because the notes changed after the preview.",
        )
        note_ids = sorted(notes.values_list("id", flat=True))
        shown = _count(actor, target)
        revisions = Revision.objects.filter(note__in=notes).count()

        traces = Traces(actor, target, set(note_ids)).delete()
        proposals = target.proposals().delete()[1].get(Proposal._meta.label, 0)
        delete_notes(note_ids)
        # Every process drops the notes from its index before it answers from these spaces again.
        Space.objects.filter(id__in=space_ids).update(epoch=uuid.uuid4())
        request_scrub()
        counts = Counts(notes=len(note_ids), revisions=revisions, proposals=proposals, **traces)
        _record(actor, target, space_ids=space_ids, note_ids=note_ids, counts=counts)
    return Erased(counts=replace(counts, **shown), is_scrubbed=scrub())


def _lock_spaces(target: Target) -> tuple[Target, list[UUID]]:
    """Make writers to the spaces concerned wait, and narrow the target to those spaces."""
    spaces = target.spaces
    if not target.takes_whole_spaces:
        spaces = spaces.filter(
            Q(id__in=target.notes().values("space_id"))
            | Q(id__in=target.proposals().values("space_id"))
        )
    space_ids = sorted(spaces.values_list("id", flat=True))
    for space_id in space_ids:
        advance(space_id)
    return replace(target, spaces=Space.objects.filter(id__in=space_ids)), space_ids


def delete_notes(note_ids: Sequence[UUID]) -> None:
    """Revisions with their salts, passages with their vectors, retry keys and pins cascade."""
    for batch in batches(note_ids):
        revision_ids = Revision.objects.filter(note_id__in=batch).values_list("id", flat=True)
        for object_ids in batches([*batch, *revision_ids]):
            LogEntry.objects.filter(object_id__in=map(str, object_ids)).delete()
        Note.objects.filter(id__in=batch).delete()


def _record(
    actor: Actor, target: Target, *, space_ids: list[UUID], note_ids: list[UUID], counts: Counts
) -> None:
    """`verify_chain` takes these IDs as the reason why their revisions are gone."""
    whole_space_ids = space_ids if target.takes_whole_spaces else []
    listed = [] if target.takes_whole_spaces else note_ids
    for part in list(batches(listed, NOTE_IDS_A_ROW)) or [[]]:
        chain.append(
            events.NOTES_ERASED,
            actor=actor,
            data={
                "selector": target.selector,
                "user_id": str(target.user_id) if target.user_id else None,
                "whole_space_ids": list(map(str, whole_space_ids)),
                "note_ids": list(map(str, part)),
                "counts": asdict(counts),
            },
        )


def countable(actor: Actor, notes: QuerySet[Note]) -> QuerySet[Note]:
    """A member's erasure also takes their notes above their clearance, but never counts them."""
    return notes if actor.is_admin else notes.filter(access_for_person(actor).readable())


def _count(actor: Actor, target: Target) -> dict[str, int]:
    notes, proposals = countable(actor, target.notes()), target.proposals()
    revisions = Revision.objects.all()
    if not actor.is_admin:
        access = access_for_person(actor)
        revisions, proposals = access.revisions(), proposals & access.proposals()
    return {
        "notes": notes.count(),
        "revisions": revisions.filter(note__in=notes).count(),
        "proposals": proposals.count(),
    }


def state_of(notes: QuerySet[Note]) -> str:
    revision_ids = sorted(notes.values_list("current_id", flat=True))
    return hashlib.sha256(b"".join(each.bytes for each in revision_ids)).hexdigest()
