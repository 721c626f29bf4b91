"""Decides whether a write is stored, stored with a flag, or held for a person.

Every function that stores a note's change asks `oversee`, under the space's lock.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from heartwood.db.batches import batches
from memory.access import Access
from memory.flags import NONE
from memory.models import PERSONAL, Concern, Note, Proposal, ReviewMode, Revision
from memory.notes.idempotency import IdempotencyKey
from memory.notes.lineage import lineage_of, stand_ins


@dataclass(kw_only=True)
class Write:
    """What a call would do to one note. For a deletion, `revision` is what the note says now."""

    action: Proposal.Action
    space_id: UUID
    note_class: str
    revision: Revision
    key: IdempotencyKey | None = None
    # The notes that it changes or retires. `oversee` adds the revision that each is at.
    affected: Sequence[UUID] = ()
    targets: dict[UUID, int] = field(default_factory=dict)
    concerns: Concern = NONE


class MustWait(Exception):
    """Nothing was stored. `results` is what the call would have returned, a note each."""

    def __init__(self, writes: Sequence[Write], results: Sequence[Revision]) -> None:
        super().__init__("The write needs a person's approval.")
        self.writes, self.results = writes, results


def oversee(access: Access, writes: Sequence[Write], results: Sequence[Revision] = ()) -> None:
    """Leave in each write's `concerns` the flags that it earns, or raise `MustWait`."""
    if access.is_approved:
        for write in writes:
            write.concerns = NONE
        return
    if not access.actor.is_agent:
        return
    _look_at_targets(access, writes)
    waiting = [_waits(access, write) for write in writes]
    if any(waiting) or _was_proposed(access, writes):
        for write, waits in zip(writes, waiting, strict=True):
            if not (waits or write.concerns):
                write.concerns = Concern.SENT_TOGETHER
            elif not write.concerns:
                write.concerns = Concern.EVERY_WRITE
        raise MustWait(writes, results or [write.revision for write in writes])


def is_guarded(access: Access, note: Note) -> bool:
    """Whether this note is one that the agent may not retire without a person."""
    is_reviewed = access.space_by_id(note.space_id).review is not ReviewMode.OFF
    return note.current.protected or (is_reviewed and bool(_of_others(access, [note.id])))


def flag(access: Access, note: Note, *, raised: Concern = NONE, lapsed: Concern = NONE) -> None:
    """Set `flags` and `flagged_by`. No agent takes a note off the list that people look at."""
    note.flags = Concern(note.flags) & ~lapsed | raised
    if raised and access.actor.is_agent:
        note.flagged_by_id = access.actor.token_id
    elif not (access.actor.is_agent or note.flags):
        note.flagged_by_id = None


def _look_at_targets(access: Access, writes: Sequence[Write]) -> None:
    """A successor is guarded as its predecessor is, or taking a note's place would free it."""
    lineage = lineage_of(access, {note_id for write in writes for note_id in write.affected})
    of_others = _of_others(access, lineage)
    in_place_of_others = stand_ins(lineage, of_others)
    # A pin follows a repeat. Any other successor has a label of its own, which a person may lift.
    protected = [note_id for note_id, note in lineage.items() if note.protected]
    in_place_of_protected = stand_ins(lineage, protected, in_same_words=True)
    for write in writes:
        for note_id in filter(lineage.__contains__, write.affected):
            write.targets[note_id] = lineage[note_id].number
            if (write.action, note_id) == (Proposal.Action.DELETE, write.revision.note_id):
                # This only gives its predecessors their place back.
                write.concerns |= Concern.PROTECTED if lineage[note_id].protected else NONE
                write.concerns |= Concern.DELETES_OTHERS_NOTE if note_id in of_others else NONE
                continue
            if original := in_place_of_protected.get(note_id):
                write.targets[original] = lineage[original].number
                write.concerns |= Concern.PROTECTED
            if note_id in in_place_of_others:
                write.concerns |= Concern.CHANGES_OTHERS_NOTE


def _of_others(access: Access, note_ids: Collection[UUID]) -> set[UUID]:
    """Any revision counts, or one edit would make a note the agent's own."""
    # Only an admin's undo leaves another's revision in a personal space.
    shared = access.revisions().exclude(note__space__slug=PERSONAL)
    # All of an app's end users write in its owner's name, so no shared note is the caller's own.
    theirs = shared if access.actor.end_user_id else shared.exclude(author_id=access.actor.user_id)
    return {
        note_id
        for batch in batches(note_ids)
        for note_id in theirs.filter(note_id__in=batch).values_list("note_id", flat=True).distinct()
    }


def _waits(access: Access, write: Write) -> bool:
    match access.space_by_id(write.space_id).review:
        case ReviewMode.ALL:
            return True
        case ReviewMode.RISKY:
            return bool(write.concerns)
        case _:
            return Concern.PROTECTED in write.concerns


def _was_proposed(access: Access, writes: Sequence[Write]) -> bool:
    """A retry must not slip past its proposal because review was turned off meanwhile."""
    keys = [write.key.key for write in writes if write.key]
    proposals = Proposal.objects.filter(token_id=str(access.actor.token_id)).exclude(key_digest="")
    return bool(keys) and proposals.filter(key_digest__in=keys).exists()
