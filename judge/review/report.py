"""Figures that help an admin decide whether the judge is worth what it discloses."""

import math
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Q, QuerySet, Sum

from judge.models import Disclosure, JudgedRecall, Stage
from judge.values import HOLD_BACK_REASONS, Reason


@dataclass(frozen=True)
class Share:
    count: int
    of: int

    @property
    def percent(self) -> str:
        """Never rounded to 0% or 100%, which would say more than is true."""
        if not self.of:
            return "–"
        rounded = round(100 * self.count / self.of)
        if rounded == 0 and self.count:
            return "<1%"
        return ">99%" if rounded == 100 and self.count < self.of else f"{rounded}%"


@dataclass(frozen=True, kw_only=True)
class TrialReport:
    answered: Share
    top_changed: Share
    held_back: Share
    hold_back_reasons: list[tuple[Reason, Share]]
    other_reasons: list[tuple[Reason, Share]]
    median_ms: int | None
    p95_ms: int | None
    input_tokens: int
    output_tokens: int

    @property
    def input_tokens_each(self) -> int:
        return round(self.input_tokens / max(self.answered.count, 1))


def build(*, organization_id: UUID, since: datetime | None) -> TrialReport:
    judged = JudgedRecall.objects.filter(organization=organization_id, stage=Stage.CLOSED)
    if since:
        judged = judged.filter(asked_at__gte=since)
    is_answered = Q(disclosure=Disclosure.ANSWERED)
    totals = judged.aggregate(
        recalls=Count("id"),
        answered=Count("id", filter=is_answered),
        changed=Count("id", filter=Q(top_changed=True)),
        input=Sum("input_tokens", default=0),
        output=Sum("output_tokens", default=0),
    )
    counts = judged.exclude(reason="").values_list("reason").annotate(recalls=Count("id"))
    shares = [
        (Reason(reason), Share(count, totals["recalls"]))
        for reason, count in counts.order_by("-recalls", "reason")
    ]
    held_back = [(reason, share) for reason, share in shares if reason in HOLD_BACK_REASONS]
    return TrialReport(
        answered=Share(totals["answered"], totals["recalls"]),
        top_changed=Share(totals["changed"], totals["answered"]),
        held_back=Share(sum(share.count for _, share in held_back), totals["recalls"]),
        hold_back_reasons=held_back,
        other_reasons=[each for each in shares if each not in held_back],
        median_ms=_latency(judged.filter(is_answered), totals["answered"], 0.5),
        p95_ms=_latency(judged.filter(is_answered), totals["answered"], 0.95),
        input_tokens=totals["input"],
        output_tokens=totals["output"],
    )


def _latency(answered: QuerySet[JudgedRecall], count: int, quantile: float) -> int | None:
    if not count:
        return None
    ascending = answered.order_by("call_ms").values_list("call_ms", flat=True)
    return ascending[math.ceil(count * quantile) - 1]
