"""The judge's entry point: candidates go in, and an order and a reason come out."""

import logging
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from heartwood.actor import Actor
from judge import outbox, records, trials
from judge.dispatch import dispatch
from judge.models import JudgedRecall, Mode, Policy, Stage
from judge.preparing import Case, prepare
from judge.records import Record
from judge.values import Candidate, RankerReason, Reason, Reply, Verdict

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.01


def judge_recall(
    *, policy: Policy, actor: Actor, recall_id: UUID, query: str, candidates: Sequence[Candidate]
) -> Verdict:
    """Order candidates that come best first, under an active policy. Never raises.

    Call it outside any transaction: it commits rows of its own, and may wait for the network.
    """
    local_order = tuple(candidate.note_id for candidate in candidates)
    if not candidates:
        return Verdict(order=local_order, ranker_reason=RankerReason.NO_CANDIDATES)

    judged = _new_judged_recall(policy, actor, recall_id)
    case = Case(judged=judged, policy=policy, query=query, candidates=candidates)
    try:
        if policy.mode == Mode.ON:
            return records.verdict_of(prepare(case) or _send_and_wait(judged))
        trials.start(case)
        reason = RankerReason.TRIAL
    except Exception:
        logger.exception("The judge failed, so the recall keeps its local order.")
        reason = RankerReason.ERROR
        # A call that is under way must not go on to record that the caller got Jev's order.
        with suppress(Exception):
            outbox.settle(judged.id, Reply(reason=Reason.INTERRUPTED))
    return Verdict(order=local_order, ranker_reason=reason, decision_id=judged.id)


def _new_judged_recall(policy: Policy, actor: Actor, recall_id: UUID) -> JudgedRecall:
    now = timezone.now()
    is_trial = policy.mode == Mode.TRIAL
    allowed_ms = settings.JUDGE_TRIAL_DEADLINE_MS if is_trial else settings.JUDGE_DEADLINE_MS
    return JudgedRecall(
        id=uuid.uuid4(),
        organization_id=actor.organization_id,
        recall_id=recall_id,
        user_id=actor.user_id,
        token_id=actor.token_id,
        agent_name=actor.agent_name,
        mode=policy.mode,
        policy_version=policy.version,
        asked_at=now,
        deadline=now + timedelta(milliseconds=allowed_ms),
    )


def _send_and_wait(judged: JudgedRecall) -> Record:
    """Whichever of the worker and the deadline comes first writes the one record."""
    wait([dispatch(judged)], timeout=judged.seconds_left())
    recorded = JudgedRecall.objects.filter(id=judged.id, stage=Stage.CLOSED)
    while not recorded.exists():
        if seconds := judged.seconds_left():
            time.sleep(min(POLL_SECONDS, seconds))
        else:
            outbox.settle(judged.id, Reply(reason=Reason.TIMEOUT), if_unclaimed=Reason.NO_WORKER)
            break
    return records.latest(judged)
