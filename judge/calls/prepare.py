"""The first half of a judged recall: the egress check, and the record made before any send."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.conf import settings
from django.db import transaction

from heartwood.classification import Level
from heartwood.db import sql
from judge import records
from judge.calls import breaker, outbox, request
from judge.calls.request import Seal
from judge.egress import check
from judge.egress.check import Decision
from judge.models import JudgedRecall, Mode, Policy, Stage
from judge.policies import configured_destination
from judge.values import Detail, JudgeCandidate, Reason, Reply


@dataclass(frozen=True, kw_only=True)
class Case:
    """A recall on its way to the egress check."""

    judged: JudgedRecall
    policy: Policy
    query: str = field(repr=False)
    candidates: Sequence[JudgeCandidate]


@dataclass(frozen=True, kw_only=True)
class Checked:
    decision: Decision
    milliseconds: int
    body: bytes = field(default=b"", repr=False)
    seal: Seal | None = None


def decide(
    policy: Policy, query: str, candidates: Sequence[JudgeCandidate], seconds: float
) -> Decision:
    if policy.mode != Mode.OFF and policy.destination != configured_destination():
        return check.refusal(Detail.OTHER_HOST)
    return check.check(query, candidates, ceiling=Level(policy.ceiling), seconds=seconds)


def request_body(decision: Decision) -> bytes:
    return request.encode(
        query=decision.query, memories=decision.memories, model=settings.JUDGE_MODEL
    )


def prepare(cases: Sequence[Case]) -> list[JudgedRecall]:
    """Leave each request in the outbox, or else record why there is none. Returns the former."""
    # The slow part comes before any lock.
    checks = [_check(case) for case in cases]
    with transaction.atomic():
        # The lock makes an erasure either come first and be noticed, or wait and find the request.
        policy = Policy.objects.select_for_update().get(pk=cases[0].policy.pk)
        stored = outbox.lock([case.judged.id for case in cases]).values_list("id", "stage")
        unchecked = {decision_id for decision_id, stage in stored if stage == Stage.UNCHECKED}
        obstacle = breaker.obstacle()
        changes = outbox.Changes()
        for case, checked in zip(cases, checks, strict=True):
            if case.judged.mode == Mode.ON:
                sql.insert(case.judged)
            elif case.judged.id not in unchecked:
                continue  # The trial came so late that the sweep has recorded it.
            _conclude(case, checked, policy, obstacle, changes)
        changes.save()
    return [judged for judged in changes.judged if judged.stage == Stage.WAITING]


def _check(case: Case) -> Checked:
    started = time.monotonic()
    decision = decide(case.policy, case.query, case.candidates, case.judged.seconds_left())
    milliseconds = round((time.monotonic() - started) * 1000)
    if decision.reason:
        return Checked(decision=decision, milliseconds=milliseconds)
    body = request_body(decision)
    seal = request.seal(case.judged.organization_id, body)
    return Checked(decision=decision, milliseconds=milliseconds, body=body, seal=seal)


def _conclude(
    case: Case, checked: Checked, policy: Policy, obstacle: Reason | None, changes: outbox.Changes
) -> None:
    """`policy` and `obstacle` are those of now, which the recall may not have seen."""
    judged, decision = case.judged, checked.decision
    if not decision.reason:
        if policy.mode == Mode.OFF:
            obstacle = Reason.OPTED_OUT
        elif policy.version != case.policy.version:
            decision = check.refusal(Detail.POLICY_CHANGED)
        elif policy.erasures != case.policy.erasures:
            obstacle = Reason.ERASED
        elif not judged.seconds_left():
            # Its own check was in time, but not the rest of its batch, or the wait for the lock.
            decision = check.refusal(Detail.CHECK_TOO_SLOW)
    reason = decision.reason or obstacle

    # A hold stops a request that is otherwise ready, so its record shows what would have left.
    seal = checked.seal if reason in (None, Reason.OPERATOR_HOLD) else None
    assert judged.draft
    preparation = judged.draft | records.describe_check(decision, seal, checked.milliseconds)
    if reason:
        changes.close(judged, preparation, Reply(reason=reason), decision.detail)
    else:
        changes.put(judged, preparation, checked.body)
