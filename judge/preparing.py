"""The server's half of a judged recall: the egress check, and the record made before any send."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.conf import settings
from django.db import transaction

from heartwood.classification import Level
from judge import outbox, records, request, service
from judge.egress import check
from judge.egress.check import Decision
from judge.models import JudgedRecall, Mode, Policy
from judge.policies import configured_destination
from judge.records import Record
from judge.values import Candidate, Detail, Reason, Reply


@dataclass(frozen=True, kw_only=True)
class Case:
    """A recall on its way to the judge. `judged` is not saved yet."""

    judged: JudgedRecall
    policy: Policy
    query: str = field(repr=False)
    candidates: Sequence[Candidate]


def decide(policy: Policy, query: str, candidates: Sequence[Candidate], seconds: float) -> Decision:
    if policy.mode != Mode.OFF and policy.destination != configured_destination():
        return check.refusal(Detail.OTHER_HOST)
    return check.check(query, candidates, ceiling=Level(policy.ceiling), seconds=seconds)


def request_body(decision: Decision) -> bytes:
    return request.encode(
        query=decision.query, memories=decision.memories, model=settings.JUDGE_MODEL
    )


def prepare(case: Case, *, stop_for: Reason | None = None) -> Record | None:
    """Leave a request in the outbox, or else write and return the record of why there is none."""
    judged, started = case.judged, time.monotonic()
    seconds = 0 if stop_for else judged.seconds_left()
    decision = decide(case.policy, case.query, case.candidates, seconds)
    check_ms = round((time.monotonic() - started) * 1000)

    with transaction.atomic():
        # The lock makes an erasure either come first and be noticed, or wait and find the request.
        policy = Policy.objects.select_for_update().get(pk=case.policy.pk)
        if policy.version != case.policy.version and not decision.reason:
            decision = check.refusal(Detail.POLICY_CHANGED)
        erased = Reason.ERASED if policy.erasures != case.policy.erasures else None
        reason = stop_for or decision.reason or erased or service.obstacle()

        # A hold stops a request that is otherwise ready, so its record shows what would have left.
        body = request_body(decision) if reason in (None, Reason.OPERATOR_HOLD) else b""
        preparation = records.describe_preparation(
            judged,
            policy=case.policy,
            candidates=case.candidates,
            decision=decision,
            seal=request.seal(judged.organization_id, body) if body else None,
            check_ms=check_ms,
        )
        if reason:
            detail = decision.detail if reason is decision.reason else None
            return outbox.write_record(judged, preparation, Reply(reason=reason), detail)
        outbox.put(judged, preparation, body)
    return None
