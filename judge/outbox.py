"""A request's life in the database: prepared, claimed at most once, and recorded exactly once.

Locks are taken in one order: the policy, the judged recall, its outbox item, then the chain.
"""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor, ActorKind
from judge import events, records, request, service
from judge.models import Disclosure, JudgedRecall, OutboxItem, Policy, Stage
from judge.records import Record
from judge.values import Detail, Reason, Reply

# How long after its deadline a call is left to the recall or the worker that has it.
GRACE = timedelta(seconds=2)


def put(judged: JudgedRecall, preparation: Record, body: bytes) -> None:
    """Store the request, in the same transaction as the chain row that announces it."""
    judged.stage = Stage.WAITING
    judged.disclosure = Disclosure.POSSIBLY_SENT
    judged.save(force_insert=True)
    note_ids = [candidate["note_id"] for candidate in preparation["candidates"]]
    OutboxItem.objects.create(judged=judged, note_ids=note_ids, body=body)
    chain.append(events.REQUEST_PREPARED, actor=_asker(judged), ref=judged.id, data=preparation)


def lock_if_open(decision_id: UUID) -> JudgedRecall | None:
    unrecorded = JudgedRecall.objects.exclude(stage=Stage.CLOSED).filter(id=decision_id)
    return unrecorded.select_for_update().first()


def take(judged: JudgedRecall) -> OutboxItem | None:
    """Claim a locked recall's request, and wipe it. None means that erasure came first."""
    waiting = OutboxItem.objects.filter(judged=judged)
    item = waiting.first()
    if not waiting.delete()[0]:
        return None
    judged.stage = Stage.SENDING
    judged.claimed_at = timezone.now()
    judged.save(update_fields=["stage", "claimed_at"])
    return item


def close(judged: JudgedRecall, reply: Reply, detail: Detail | None = None) -> Record:
    """Record how a locked recall ended, and wipe its request if that is still there."""
    OutboxItem.objects.filter(judged=judged).delete()
    return write_record(judged, records.latest(judged), reply, detail)


def write_record(
    judged: JudgedRecall, preparation: Record, reply: Reply, detail: Detail | None = None
) -> Record:
    record = records.complete(preparation, judged, reply, detail)
    judged.stage = Stage.CLOSED
    judged.disclosure = record["disclosure"]
    judged.reason = reply.reason or ""
    judged.call_ms = reply.milliseconds
    judged.input_tokens, judged.output_tokens = reply.input_tokens, reply.output_tokens
    if record["scores_used"]:
        judged.top_changed = records.in_jevs_order(record)[0] != record["candidates"][0]
    judged.save()
    chain.append(events.RECORDED, actor=_asker(judged), ref=judged.id, data=record)
    return record


def settle(decision_id: UUID, reply: Reply, *, if_unclaimed: Reason | None = None) -> None:
    """Record this ending, unless the recall, the worker or the sweep has recorded one first."""
    with transaction.atomic():
        judged = lock_if_open(decision_id)
        if judged is None:
            return
        if if_unclaimed and judged.stage == Stage.WAITING:
            reply = Reply(reason=if_unclaimed)
        # Before the chain is locked, as when a hold is placed.
        if reply.reason is None:
            service.count_answer()
        elif reply.reason in service.FAILURES:
            service.count_failure()
        close(judged, reply)


def settle_overdue() -> None:
    """Record the requests that nobody claimed, and the calls whose process died."""
    overdue = JudgedRecall.objects.filter(
        stage__in=[Stage.WAITING, Stage.SENDING], deadline__lt=timezone.now() - GRACE
    )
    decision_ids = list(overdue.values_list("id", flat=True))
    if decision_ids:
        # First and apart, so that expired words are gone even if a record cannot be written.
        OutboxItem.objects.filter(judged__in=overdue).delete()
    for decision_id in decision_ids:
        settle(decision_id, Reply(reason=Reason.INTERRUPTED), if_unclaimed=Reason.NO_WORKER)


def wipe(
    *,
    organization_id: UUID,
    note_ids: Collection[UUID] = (),
    user_id: UUID | None = None,
    mentioning: str = "",
) -> int:
    """For erasure: drop the requests that hold these notes, this user's queries or this name.

    Call it in the erasure's transaction, before its chain row. Recalls that have read their notes
    but not yet stored a request are stopped too. Returns how many requests were dropped.
    """
    Policy.objects.filter(pk=organization_id).update(erasures=F("erasures") + 1)
    erased_notes = {str(note_id) for note_id in note_ids}
    waiting = OutboxItem.objects.filter(judged__organization=organization_id)
    doomed = [
        item.pk
        for item in waiting.select_related("judged").iterator()
        if erased_notes.intersection(item.note_ids)
        or (user_id and item.judged.user_id == user_id)
        or (mentioning and request.mentions(bytes(item.body), mentioning))
    ]
    return OutboxItem.objects.filter(pk__in=doomed).delete()[0]


def _asker(judged: JudgedRecall) -> Actor:
    return Actor(
        kind=ActorKind.AGENT if judged.token_id else ActorKind.PERSON,
        organization_id=judged.organization_id,
        user_id=judged.user_id,
        token_id=judged.token_id,
        agent_name=judged.agent_name,
    )
