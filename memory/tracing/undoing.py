"""Carries out the plan for undoing an agent."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db import transaction

from audit import chain
from audit.proof.rows import Value
from heartwood.actor import Actor
from heartwood.errors import Refusal, Stale
from heartwood.seen import ANYTHING, Seen
from memory import events
from memory.access import Access
from memory.accounts.tokens import revoke_token
from memory.flags import IN_THE_TEXT
from memory.index.vectors import embed_if_short, embed_later
from memory.index.versions import advance
from memory.models import Concern, Note, Revision, Token, UndoneWrite
from memory.notes.changes import Change, PreparedChange, prepare_change, store_change
from memory.notes.labels import labels_of, readable_among
from memory.notes.oversight import flag
from memory.notes.supersession import under_lock
from memory.notes.trash import restore_note, trash_note
from memory.review.deciding import reject_all_from
from memory.text.edits import BodyEdit, Operation
from memory.tracing.planning import Effect, Plan, Step
from memory.tracing.reversal import Leftover

# A revision needs an author. An operator is no user, so the command signs for the token's owner.
OPERATORS_SIGNATURE = "undo_agent"
REJECTION = "The agent's writes were undone."


@dataclass
class Undone:
    """`missed` are the notes that changed meanwhile, or that refused their change."""

    rejected: int
    counts: Counter[Effect] = field(default_factory=Counter)
    missed: list[UUID] = field(default_factory=list)


def undo(plan: Plan, *, seen: Seen = ANYTHING, revoke: bool = False) -> Undone:
    """Each note has its own transaction. If this is cut short, a new plan holds the rest."""
    actor, token = plan.writes.actor, plan.writes.token
    seen.require(
        plan.state,
        otherwise="Nothing was undone, because the notes changed after the preview. "
        "If the agent is still writing, revoke its token first.",
    )
    if revoke:
        revoke_token(actor=actor, token=token)
    undone = Undone(rejected=reject_all_from(actor=actor, token=token, reason=REJECTION))
    due = [step for step in plan.steps if step.is_due]
    # A link can only be changed while its target is out of the trash, and must close no cycle.
    for step in sorted(due, key=lambda step: (step.move is not Effect.RESTORED, step.adds_links)):
        try:
            _take(step, token)
        except (Refusal, Revision.DoesNotExist):  # The latter if it was erased meanwhile.
            undone.missed.append(step.note.id)
        else:
            undone.counts.update(step.effects)
    embed_later()
    if len(undone.missed) < len(due):
        _record(plan, undone)
    return undone


@transaction.atomic
def record_preview(*, actor: Actor, shown: Sequence[Revision]) -> None:
    """A preview that shows a note's text has opened it."""
    results: list[Value] = [
        {"note_id": str(each.note_id), "revision": each.number} for each in shown
    ]
    if results:
        chain.append(events.NOTE_OPENED, actor=actor, data={"opened": True, "results": results})


def _take(step: Step, token: Token) -> None:
    access, planned = step.access, step.note
    if prepared := _prepare(access, step, token):
        embed_if_short(prepared.revision, prepared.fresh)
    with transaction.atomic():
        version = advance(planned.space_id)
        note = access.note(planned.id, trashed=None)
        is_as_planned = (note.current, note.trashed_at) == (planned.current, planned.trashed_at)
        if not is_as_planned or UndoneWrite.objects.filter(pk__in=step.settled[:1]).exists():
            raise Stale("The note was changed meanwhile.")
        UndoneWrite.objects.bulk_create(
            UndoneWrite(revision_id=each, last_affected=note.current.number)
            for each in step.settled
        )
        if step.adds_links:
            prepared = _prepare(under_lock(access, note.space_id, version), step, token)
        if prepared:
            note.version = version
            store_change(access, note, replace(prepared, lapsed=prepared.lapsed & IN_THE_TEXT))
        _settle_flags(step, note, token)
        if step.move is Effect.TRASHED:
            trash_note(access=access, note_id=note.id, hands_on=False)
        elif step.move is Effect.RESTORED:
            restore_note(access=access, note_id=note.id)


def _settle_flags(step: Step, note: Note, token: Token) -> None:
    """Those that the text earns follow the text. Another agent's are not this undo's to clear."""
    is_flagged = note.flags or note.flagged_by_id
    if not is_flagged or step.left - {Leftover.ADOPTED, Leftover.REPLACED}:
        return
    creator_id = note.revisions.values_list("author_id", flat=True).get(number=1)
    # The agent's edit also made it "someone else's note" to the agents of its creator.
    flagger = note.flagged_by
    if flagger is None or flagger == token or flagger.owner_id == creator_id:
        flag(step.access, note, lapsed=Concern.CHANGES_OTHERS_NOTE)
    if note.trashed_at and flagger == token:
        note.flagged_by = None
    note.save(update_fields=["flags", "flagged_by"])


def _prepare(access: Access, step: Step, token: Token) -> PreparedChange | None:
    if step.wanted is None:
        return None
    if access.actor.user_id is None:
        signer = replace(access.actor, user_id=token.owner_id, agent_name=OPERATORS_SIGNATURE)
        access = replace(access, actor=signer)
    labels = labels_of(step.wanted)
    labels["supersedes"] = readable_among(access, labels["supersedes"])
    change = Change(
        body=BodyEdit(Operation.REPLACE, step.wanted.body),
        title=step.wanted.title,
        labels=labels,
        properties=step.wanted.properties,
    )
    return prepare_change(access, step.note, change)


@transaction.atomic
def _record(plan: Plan, undone: Undone) -> None:
    writes = plan.writes
    chain.append(
        events.AGENT_UNDONE,
        actor=writes.actor,
        data={
            "token_id": str(writes.token.id),
            "user_id": str(writes.token.owner_id),
            "agent": writes.token.name,
            "since": writes.since.isoformat(),
            "counts": {effect.value: undone.counts[effect] for effect in Effect},
        },
    )
