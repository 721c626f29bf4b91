"""Turns a write that must wait into proposals, each of them once."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from audit import chain
from heartwood.db.batches import batches
from heartwood.errors import Conflict, NotFound, Unauthenticated
from memory import events
from memory.access import Access
from memory.accounts.end_users import make_room
from memory.index.versions import advance
from memory.models import Note, Proposal, ProposalTarget, Token
from memory.notes.idempotency import key_reused
from memory.notes.oversight import Write

# For each token, or each end user of one. One full call of create_notes fits.
MAX_PENDING = 500


@transaction.atomic
def propose(access: Access, writes: Sequence[Write]) -> list[Proposal]:
    """A proposal for each write: the one that an earlier try made, or else a new one."""
    _lock(access, writes)
    own, now = _own(access), timezone.now()
    proposals, fresh = [], []
    for position, (write, digest) in enumerate(zip(writes, _digests(writes), strict=True)):
        proposal = _earlier(own, write, digest)
        if proposal is None:
            proposal = Proposal(
                **write.revision.content(),
                space_id=write.space_id,
                token_id=str(access.actor.token_id),
                end_user_id=access.actor.end_user_id,
                created_at=now,
                position=position,
                action=write.action,
                note_id=write.revision.note_id,
                note_class=write.note_class,
                revision=write.targets.get(write.revision.note_id, 0),
                concerns=write.concerns,
                key_digest=write.key.key if write.key else "",
                request_digest=digest,
            )
            fresh.append((proposal, write))
        proposals.append(proposal)
    if fresh:
        _store(access, fresh)
    return proposals


def own_proposal(access: Access, proposal_id: UUID) -> Proposal:
    if proposal := _own(access).defer("body", "properties").filter(id=proposal_id).first():
        return proposal
    raise NotFound.about("proposal_id", "You have no such proposal. It may have been erased.")


def _own(access: Access) -> QuerySet[Proposal]:
    actor = access.actor
    return Proposal.objects.filter(token_id=str(actor.token_id), end_user_id=actor.end_user_id)


def _lock(access: Access, writes: Sequence[Write]) -> None:
    """Wait for any erasure or revocation that is under way, and for the token's other proposals."""
    make_room(access)
    for space_id in sorted({write.space_id for write in writes}):
        advance(space_id, 0)
    live = Token.objects.filter(id=str(access.actor.token_id), revoked_at=None)
    if not live.update(name=F("name")):
        raise Unauthenticated("This token was revoked during the write.")
    for batch in batches({note_id for write in writes for note_id in write.targets}):
        if Note.objects.filter(id__in=batch).count() < len(batch):
            raise NotFound("A note that this write names was erased meanwhile.")


def _digests(writes: Sequence[Write]) -> Iterator[str]:
    """Like notes in one call, such as two turns that say "yes", are counted to keep them apart."""
    seen = Counter[str]()
    for write in writes:
        if write.key:
            yield write.key.request
            continue
        content = write.revision.content()
        if content["occurred_at"] == write.revision.created_at:
            del content["occurred_at"]
        said = [write.action, write.space_id, write.note_class, sorted(write.targets.items())]
        text = json.dumps([*said, content], default=str)
        seen[text] += 1
        yield hashlib.sha256(f"{seen[text]}{text}".encode()).hexdigest()


def _earlier(own: QuerySet[Proposal], write: Write, digest: str) -> Proposal | None:
    own = own.defer("body", "properties")
    if write.key is None:
        return own.filter(status=Proposal.Status.PENDING, request_digest=digest).first()
    earlier = own.exclude(key_digest="").filter(key_digest=write.key.key).first()
    if earlier and earlier.request_digest != digest:
        raise key_reused()
    if earlier and earlier.status == Proposal.Status.REJECTED:
        raise Conflict(f"A person rejected this write. get_proposal has more on {earlier.id}.")
    return earlier


def _store(access: Access, fresh: Sequence[tuple[Proposal, Write]]) -> None:
    waiting = _own(access).filter(status=Proposal.Status.PENDING).count()
    if waiting + len(fresh) > MAX_PENDING:
        raise Conflict(
            f"Nothing was stored. This write needs a review, {waiting} of yours already wait, and "
            f"at most {MAX_PENDING} may. Ask the user to review them in the console."
        )
    Proposal.objects.bulk_create(proposal for proposal, _ in fresh)
    ProposalTarget.objects.bulk_create(
        ProposalTarget(proposal=proposal, note_id=note_id, revision=number)
        for proposal, write in fresh
        for note_id, number in write.targets.items()
    )
    chain.append(
        events.PROPOSED,
        actor=access.actor,
        data={
            "proposals": [
                {
                    "proposal_id": str(proposal.id),
                    "action": str(proposal.action),
                    "note_id": str(proposal.note_id),
                    "space_id": str(proposal.space_id),
                    "concerns": list(write.concerns.names),
                }
                for proposal, write in fresh
            ]
        },
    )
