"""The judge's entry point: candidates go in, and an order and a reason come out."""

import logging
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import suppress
from copy import copy
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from heartwood.actor import Actor
from judge import records, trials
from judge.calls import outbox
from judge.calls.dispatch import dispatch
from judge.calls.prepare import Case, prepare
from judge.models import Disclosure, JudgedRecall, Mode, Policy, Stage
from judge.values import JudgeCandidate, Ordering, RankerReason, Reason, Reply

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.01


def judge_recall(
    *,
    policy: Policy,
    actor: Actor,
    recall_id: UUID,
    query: str,
    candidates: Sequence[JudgeCandidate],
) -> Ordering:
    """Order candidates that come best first, under an active policy. Never raises.

    Call it outside any transaction: it commits rows of its own, and may wait for the network.
    """
    local_order = tuple(candidate.note_id for candidate in candidates)
    if not candidates:
        return Ordering(order=local_order, ranker_reason=RankerReason.NO_CANDIDATES)

    judged = _new_judged_recall(policy, actor, recall_id)
    judged.draft = records.draft(judged, policy, candidates)
    case = Case(judged=judged, policy=policy, query=query, candidates=candidates)
    local = partial(Ordering, order=local_order, decision_id=judged.id)
    if policy.mode == Mode.TRIAL:
        return local(ranker_reason=RankerReason.TRIAL, follow_up=partial(trials.begin, case))

    # Preparing changes `judged`, even if its transaction then fails.
    unchecked = copy(judged)
    try:
        prepare([case])
    except Exception:
        logger.exception("The judge failed before any send, so the recall keeps its local order.")
        promise = partial(outbox.promise_record, unchecked, given_up=Reason.INTERRUPTED)
        return local(ranker_reason=RankerReason.ERROR, follow_up=promise)
    try:
        if judged.stage == Stage.WAITING:
            _send_and_wait(judged)
        return records.verdict_of(records.latest(judged))
    except Exception:
        logger.exception("The judge failed, so the recall keeps its local order.")
        # A call that is under way must not go on to record that the caller got Jev's order.
        with suppress(Exception):
            outbox.settle({judged.id: Reply(reason=Reason.INTERRUPTED)})
        return local(ranker_reason=RankerReason.ERROR)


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
        end_user_id=actor.end_user_id,
        agent_name=actor.agent_name,
        mode=policy.mode,
        policy_version=policy.version,
        asked_at=now,
        deadline=now + timedelta(milliseconds=allowed_ms),
        stage=Stage.UNCHECKED,
        disclosure=Disclosure.NOT_SENT,
    )


def _send_and_wait(judged: JudgedRecall) -> None:
    """Whichever of the worker and the deadline comes first writes the one record."""
    wait([dispatch([judged])], timeout=judged.seconds_left())
    recorded = JudgedRecall.objects.filter(id=judged.id, stage=Stage.CLOSED)
    while not recorded.exists():
        if seconds := judged.seconds_left():
            time.sleep(min(POLL_SECONDS, seconds))
        else:
            outbox.settle({judged.id: Reply(reason=Reason.TIMEOUT)}, if_unclaimed=Reason.NO_WORKER)
            break
