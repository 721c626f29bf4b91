"""Tells one recall's story from the chain alone, for a reviewer who has its ID."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q

from audit.chain.inclusion import Standing, standing_of
from audit.models import Entry
from heartwood.errors import NotFound
from judge import events, records
from judge.models import Disclosure, JudgedRecall, Stage
from judge.values import Detail, Reason

# What reading a row raises once someone has tampered with it.
UNREADABLE = (ValueError, KeyError, TypeError, AttributeError)
MAX_ROWS = 50


@dataclass(frozen=True, kw_only=True)
class Judgement:
    """A record, or the preparation of one that is still `pending`, made ready to show."""

    record: records.Record
    pending: bool
    disclosure: Disclosure
    reason: Reason | None
    detail: Detail | None
    findings: list[tuple[str, int]]
    local_order: list[dict[str, Any]]
    jev_order: list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Trace:
    recall_id: UUID
    decision_id: UUID | None
    # The recall's own row, or else the judge's first. It says who asked, and when.
    opening: Entry | None
    actor: dict[str, Any]
    # Holds the `ranker` and `ranker_reason` that the caller got.
    outcome: dict[str, Any]
    judgement: Judgement | None
    rows: list[tuple[Entry, Standing]]
    rows_missing: bool

    @property
    def verifies(self) -> bool:
        return not self.rows_missing and all(standing.verifies for _, standing in self.rows)


def trace(*, organization_id: UUID, any_id: UUID, recall_event: str) -> Trace:
    """`any_id` is a recall's or a decision's. `recall_event` names a recall's own chain row."""
    judged = JudgedRecall.objects.filter(
        Q(id=any_id) | Q(recall_id=any_id), organization=organization_id
    ).first()
    recall_id, decision_id = _ids(organization_id, any_id, judged, recall_event)
    rows = list(records.rows_under(organization_id, recall_id).filter(event=recall_event))
    if decision_id:
        rows += records.rows_under(organization_id, decision_id).order_by("seq")[:MAX_ROWS]

    by_event = {row.event: row for row in rows}
    judge_row = by_event.get(events.RECORDED.name) or by_event.get(events.REQUEST_PREPARED.name)
    opening = by_event.get(recall_event) or judge_row
    judgement, policy_rows = None, []
    with suppress(*UNREADABLE):
        judgement = _judgement(_field(judge_row, "data"))
        policy_rows = list(
            records.rows_under(organization_id, UUID(judgement.record["policy"]["id"]))
        )

    rows = sorted([*rows, *policy_rows], key=lambda row: row.seq)
    standings = standing_of(rows)
    was_sent = judgement is not None and judgement.record.get("send_attempted", False)
    is_unchecked = judged is not None and judged.stage == Stage.UNCHECKED and not judge_row
    return Trace(
        recall_id=recall_id,
        decision_id=decision_id,
        opening=opening,
        actor=_field(opening, "actor"),
        outcome=_field(opening, "data"),
        judgement=judgement,
        rows=[(row, standings[row.seq]) for row in rows],
        rows_missing=(bool(decision_id) and not is_unchecked and not policy_rows)
        or (was_sent and events.REQUEST_PREPARED.name not in by_event),
    )


def _ids(
    organization_id: UUID, any_id: UUID, judged: JudgedRecall | None, recall_event: str
) -> tuple[UUID, UUID | None]:
    if judged:
        return judged.recall_id, judged.id
    for row in records.rows_under(organization_id, any_id):
        if row.event == recall_event:
            return any_id, as_uuid(_field(row, "data").get("decision_id"))
        is_judges = row.event in (events.RECORDED.name, events.REQUEST_PREPARED.name)
        if is_judges and (recall_id := as_uuid(_field(row, "data").get("recall_id"))):
            return recall_id, any_id
    raise NotFound("No recall or decision has this ID.")


def _judgement(record: records.Record) -> Judgement:
    blocking = set(record["blocking_notes"])
    local_order = [
        records.with_fractions(candidate)
        | {
            "note_id": UUID(candidate["note_id"]),
            "local_rank": rank,
            "blocks": candidate["note_id"] in blocking,
        }
        for rank, candidate in enumerate(record["candidates"], start=1)
    ]
    answered = record.get("scores_used")
    return Judgement(
        record=record,
        pending="ranker" not in record,
        disclosure=Disclosure(record.get("disclosure", Disclosure.POSSIBLY_SENT)),
        reason=Reason(record["reason"]) if record.get("reason") else None,
        detail=Detail(record["detail"]) if record.get("detail") else None,
        findings=sorted(record["findings"].items()),
        local_order=local_order,
        jev_order=records.in_jevs_order({"candidates": local_order}) if answered else [],
    )


def _field(row: Entry | None, name: str) -> dict[str, Any]:
    with suppress(*UNREADABLE):
        return dict(row.content[name]) if row else {}
    return {}


def as_uuid(value: object) -> UUID | None:
    try:
        return UUID(str(value).strip())
    except ValueError:
        return None
