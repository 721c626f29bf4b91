"""The worker's half of a judged recall: claim the request, send it once, and record the end."""

from uuid import UUID

from django.db import close_old_connections, transaction

from heartwood import background
from judge import client, outbox, service
from judge.models import JudgedRecall, OutboxItem, Stage
from judge.policies import active_policy, configured_destination
from judge.values import Detail, Reason, Reply

# A call gives up this much before the recall does, so that the record gets what the call learned.
HEAD_START_SECONDS = 0.02


def send(decision_id: UUID) -> None:
    """Safe to run twice: the claim is committed before the call, and only one run can win it."""
    claimed = _claim(decision_id)
    if claimed is None:
        return
    judged, item = claimed
    # Gives a pooled connection back for the length of the call.
    close_old_connections()

    seconds = judged.seconds_left() - HEAD_START_SECONDS
    if seconds > 0:
        reply = client.ask(bytes(item.body), questions=len(item.note_ids), seconds=seconds)
    else:
        reply = Reply(reason=Reason.TIMEOUT)
    if reply.retry_after:
        service.wait_before_retrying(reply.retry_after)
    outbox.settle(decision_id, reply)


@transaction.atomic
def _claim(decision_id: UUID) -> tuple[JudgedRecall, OutboxItem] | None:
    judged = outbox.lock_if_open(decision_id)
    if judged is None or judged.stage != Stage.WAITING:
        return None
    reason, detail = _last_check(judged)
    if reason is None and (item := outbox.take(judged)):
        return judged, item
    outbox.close(judged, Reply(reason=reason or Reason.ERASED), detail)
    return None


def _last_check(judged: JudgedRecall) -> tuple[Reason | None, Detail | None]:
    """Anything may have changed while the request waited, and this may be another machine."""
    policy = active_policy(judged.organization_id)
    if policy is None:
        return Reason.OPTED_OUT, None
    if policy.version != judged.policy_version:
        return Reason.EGRESS_REFUSED, Detail.POLICY_CHANGED
    if policy.destination != configured_destination():
        return Reason.EGRESS_REFUSED, Detail.OTHER_HOST
    if obstacle := service.obstacle():
        return obstacle, None
    if not client.has_key():
        return Reason.NO_KEY, None
    if not judged.seconds_left():
        return Reason.NO_WORKER, None
    if background.stopping():
        return Reason.INTERRUPTED, None
    return None, None
