"""The worker's half of a judged recall: claim the request, send it once, and record the end."""

from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, wait
from uuid import UUID

from django.db import close_old_connections, transaction

from heartwood import background
from judge import records
from judge.calls import breaker, client, outbox
from judge.models import JudgedRecall, OutboxItem, Policy, Stage
from judge.policies import active_policy, configured_destination
from judge.values import Detail, Reason, Reply

# A call gives up this much before the recall does, so that the record gets what the call learned.
HEAD_START_SECONDS = 0.02
# How long a reply waits for the others of its batch, to share a transaction with them.
STRAGGLER_SECONDS = 0.2


def send_requests(decision_ids: Collection[UUID]) -> None:
    """Safe to run twice: a claim is committed before its call, and only one run can win it."""
    calls = {
        client.ask(
            bytes(item.body),
            questions=len(item.note_ids),
            seconds=judged.seconds_left() - HEAD_START_SECONDS,
        ): judged.id
        for judged, item in _claim(decision_ids)
    }
    while calls:
        # Gives a pooled connection back for the length of the calls.
        close_old_connections()
        wait(calls, return_when=FIRST_COMPLETED)
        ended, _ = wait(calls, STRAGGLER_SECONDS)
        replies = {calls.pop(call): call.result() for call in ended}
        if seconds := max(reply.retry_after or 0 for reply in replies.values()):
            breaker.wait_before_retrying(seconds)
        outbox.settle(replies)


@transaction.atomic
def _claim(decision_ids: Collection[UUID]) -> list[tuple[JudgedRecall, OutboxItem]]:
    waiting = list(outbox.lock(decision_ids).filter(stage=Stage.WAITING))
    if not waiting:
        return []
    (organization_id,) = {judged.organization_id for judged in waiting}
    items = outbox.take([judged.id for judged in waiting])
    policy, obstacle = active_policy(organization_id), breaker.obstacle()

    changes, claimed = outbox.Changes(), []
    for judged in waiting:
        reason, detail = _last_check(judged, policy, obstacle)
        if reason is None and judged.id in items:
            changes.claim(judged)
            claimed.append((judged, items[judged.id]))
        else:
            reply = Reply(reason=reason or Reason.ERASED)
            changes.close(judged, records.latest(judged), reply, detail)
    changes.save()
    return claimed


def _last_check(
    judged: JudgedRecall, policy: Policy | None, obstacle: Reason | None
) -> tuple[Reason | None, Detail | None]:
    """Anything may have changed while the request waited, and this may be another machine."""
    if policy is None:
        return Reason.OPTED_OUT, None
    if policy.version != judged.policy_version:
        return Reason.EGRESS_REFUSED, Detail.POLICY_CHANGED
    if policy.destination != configured_destination():
        return Reason.EGRESS_REFUSED, Detail.OTHER_HOST
    if obstacle:
        return obstacle, None
    if not client.has_key():
        return Reason.NO_KEY, None
    if not judged.seconds_left():
        return Reason.NO_WORKER, None
    if background.stopping():
        return Reason.INTERRUPTED, None
    return None, None
