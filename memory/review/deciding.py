"""Approving and rejecting proposals. Each is decided once, and never by an agent."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor, ActorKind
from heartwood.errors import Conflict, Invalid, Refusal
from heartwood.seen import Seen
from memory import events
from memory.access import Access
from memory.accounts.end_users import hold_end_user
from memory.index.vectors import embed_if_short, embed_later
from memory.index.versions import advance
from memory.models import MAX_REASON_CHARS, NoteClass, Proposal, Revision, Token
from memory.notes.changes import Change, lock_and_store, prepare_change
from memory.notes.drafts import Draft, prepare_draft, store_drafts
from memory.notes.idempotency import IdempotencyKey, earlier_result, remember_results
from memory.notes.labels import labels_of, readable_among
from memory.notes.supersession import at_version, indexed_notes
from memory.notes.trash import trash_note
from memory.review.cases import Case, find_case, in_order, waiting
from memory.text.bodies import unstorable
from memory.text.edits import BodyEdit, Operation

# `subject` stays, so that its erasure finds the reviewer's reason.
_WIPED: dict[str, Any] = {
    **dict.fromkeys(["title", "body", "properties", "category", "thread", "source"], ""),
    "tags": [],
    "supersedes": [],
}


@dataclass(frozen=True, kw_only=True)
class Wording:
    title: str
    body: str


@dataclass
class Tally:
    approved: int = 0
    refusals: Counter[str] = field(default_factory=Counter)


def approve(
    *, access: Access, proposal_id: UUID, seen: Seen, wording: Wording | None = None
) -> Revision:
    """Make the write as the agent's, or as the reviewer's own if they changed its `wording`."""
    case = find_case(access, proposal_id)
    _require_state(seen, case)
    proposal, agent = case.proposal, _agent_of(case.proposal, access.actor)
    writer = replace(access, actor=access.actor if wording else agent, is_approved=True)
    store = _prepare(writer, case, wording)
    with transaction.atomic():
        hold_end_user(writer.actor)
        locked = at_version(access, proposal.space_id, advance(proposal.space_id, 0))
        row = Proposal.objects.filter(id=proposal_id)
        list(row.select_for_update().values("id"))  # A rejection takes only this lock.
        _require_state(seen, find_case(locked, proposal_id))
        revision = store()
        if proposal.key_digest:
            key = IdempotencyKey(proposal.key_digest, proposal.request_digest)
            if earlier_result(agent, key) is None:
                remember_results(agent, [(key, revision)])
        _settle(row, Proposal.Status.APPROVED, revision=revision.number, was_edited=bool(wording))
        chain.append(
            events.PROPOSAL_APPROVED,
            actor=access.actor,
            data={
                "proposal_id": str(proposal_id),
                "note_id": str(revision.note_id),
                "revision": revision.number,
                "edited": bool(wording),
            },
        )
    embed_later()
    return revision


def approve_unchanged(*, access: Access, proposal_ids: Collection[UUID]) -> Tally:
    """Oldest first. One whose note has changed since is left for a closer look."""
    tally = Tally()
    chosen = in_order(waiting(access).filter(id__in=proposal_ids))
    for proposal_id in list(chosen.values_list("id", flat=True)):
        try:
            seen = Seen(find_case(access, proposal_id).state_when_proposed)
            approve(access=access, proposal_id=proposal_id, seen=seen)
        except Refusal as refusal:
            tally.refusals[refusal.message] += 1
        else:
            tally.approved += 1
    return tally


def reject(*, access: Access, proposal_ids: Collection[UUID], reason: str = "") -> int:
    """Return how many of them were still waiting."""
    if problem := unstorable(reason):
        raise Invalid.about("reason", problem)
    if len(reason) > MAX_REASON_CHARS:
        raise Invalid.about("reason", f"Use at most {MAX_REASON_CHARS} characters.")
    return _reject(access.actor, waiting(access).filter(id__in=proposal_ids), reason)


def reject_all_from(*, actor: Actor, token: Token, reason: str) -> int:
    """For the token's owner or an admin, who need not be able to read them."""
    if actor.is_agent or actor.user_id != token.owner_id:
        actor.require_admin_of(token.organization_id)
    return _reject(actor, token.proposals.all(), reason)


@transaction.atomic
def _reject(actor: Actor, proposals: QuerySet[Proposal], reason: str) -> int:
    pending = proposals.filter(status=Proposal.Status.PENDING).order_by("id")
    if ids := list(pending.select_for_update(of=["self"]).values_list("id", flat=True)):
        _settle(Proposal.objects.filter(id__in=ids), Proposal.Status.REJECTED, reason=reason)
        rejected = {"proposal_ids": list(map(str, ids))}
        chain.append(events.PROPOSALS_REJECTED, actor=actor, data=rejected)
    return len(ids)


def _settle(proposals: QuerySet[Proposal], status: Proposal.Status, **outcome: object) -> None:
    # Without a key, the digest is of the text alone, and would let that be guessed.
    proposals.filter(key_digest="").update(request_digest="")
    proposals.update(status=status, **outcome, **_WIPED)


def _require_state(seen: Seen, case: Case) -> None:
    seen.require(
        case.state,
        otherwise="The note was changed meanwhile. Open the write to compare it with the new text.",
    )


def _agent_of(proposal: Proposal, reviewer: Actor) -> Actor:
    """It writes with the reviewer's clearance, as its own rights may have ended since."""
    return replace(
        reviewer,
        kind=ActorKind.AGENT,
        user_id=proposal.token.owner_id,
        token_id=proposal.token.id,
        agent_name=proposal.token.name,
        end_user_id=proposal.end_user_id,
        is_admin=False,
    )


def _prepare(writer: Access, case: Case, wording: Wording | None) -> Callable[[], Revision]:
    """Parse and embed before any lock is taken. What is returned stores the result."""
    outcome, note = case.outcome, case.note
    indexed_notes(writer, outcome.space_id)
    if outcome.action == Proposal.Action.DELETE:
        return lambda: trash_note(access=writer, note_id=outcome.note_id).current
    text = wording or Wording(title=outcome.title, body=outcome.body)
    labels = labels_of(outcome)
    labels["supersedes"] = readable_among(writer, labels["supersedes"])
    if note is None:
        draft = Draft(
            title=text.title,
            body=text.body,
            space=writer.space_by_id(outcome.space_id).slug,
            note_class=NoteClass(outcome.note_class),
            labels=labels,
        )
        new = prepare_draft(writer, draft, timezone.now(), outcome.note_id)
        embed_if_short(new.revision, new.passages)
        return lambda: store_drafts(writer, [new])[0]
    if note.trashed_at:
        raise Conflict("The note is in the trash. Restore it first, or reject this edit.")
    change = Change(title=text.title, body=BodyEdit(Operation.REPLACE, text.body), labels=labels)
    edit = prepare_change(writer, note, change)
    embed_if_short(edit.revision, edit.fresh)
    return lambda: lock_and_store(writer, change, edit)[0].revision
