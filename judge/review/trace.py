"""Tells one recall's story from what the chain hashed, for a reviewer who has its ID."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.chain.hashed_rows import HashedRow, hashed_rows
from audit.chain.inclusion import Standing, standing_of
from audit.ids import id_in
from heartwood.errors import NotFound
from judge import events, records
from judge.models import Disclosure, JudgedRecall, Mode, Stage
from judge.records import UNREADABLE
from judge.values import Detail, Reason

MAX_ROWS = 50
# How long after its deadline a recall may still lack a record, before that counts as a loss.
RECORDING_TAKES = timedelta(minutes=1)

# Has `note_id` and `revision`. Whoever may show notes adds the rest.
NoteRef = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Judgement:
    """A record, or the preparation of one that is still `pending`, made ready to show."""

    record: records.Record
    policy_id: UUID
    pending: bool
    disclosure: Disclosure
    reason: Reason | None
    detail: Detail | None
    findings: list[tuple[str, int]]
    local_order: list[NoteRef]
    jev_order: list[NoteRef]


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """What the caller got. Only the recall's own row says, as the judge sees no top k or budget."""

    ranker: str | None
    ranker_reason: str | None
    results: list[NoteRef]
    # Notes that the reply left out, but named by their titles.
    named: int


@dataclass(frozen=True, kw_only=True)
class Trace:
    recall_id: UUID
    decision_id: UUID | None
    # The recall's own row, or else the judge's. It says who asked, and when.
    opening: HashedRow | None
    delivery: Delivery | None
    judgement: Judgement | None
    rows: list[tuple[HashedRow, Standing]]
    rows_missing: bool
    has_more_rows: bool

    @property
    def verifies(self) -> bool:
        return not self.rows_missing and all(standing.verifies for _, standing in self.rows)

    @property
    def notes(self) -> list[NoteRef]:
        offered = self.judgement.local_order if self.judgement else []
        return [*offered, *(self.delivery.results if self.delivery else [])]


def is_traceable(organization_id: UUID, any_id: UUID) -> bool:
    filed = records.rows_under(organization_id, any_id).exclude(event=events.POLICY_CHANGED.name)
    return filed.exists() or _indexed(organization_id, any_id).exists()


def trace(*, organization_id: UUID, any_id: UUID, read_events: Collection[str]) -> Trace:
    """`any_id` is a decision's, or that of a recall or search, whose rows are `read_events`."""
    recall_id, decision_id = _ids(organization_id, any_id, read_events)
    own_rows = hashed_rows(
        organization_id,
        records.rows_under(organization_id, recall_id).filter(event__in=read_events)[:1],
    )
    # Read before the judge's rows, so that it never promises one that they do not have yet.
    index = JudgedRecall.objects.filter(organization=organization_id, id__in=[decision_id])
    stage = index.values_list("stage", flat=True).first()
    judge_rows = _filed_under(organization_id, decision_id) if decision_id else []

    own_row = next((row for row in own_rows if row.fields), None)
    record_row = records.fullest(judge_rows)
    delivery = judgement = None
    with suppress(*UNREADABLE):
        delivery = _delivery(own_row.data) if own_row else None
    with suppress(*UNREADABLE):
        judgement = _judgement(record_row.data) if record_row else None
    policy_rows = _filed_under(organization_id, judgement.policy_id) if judgement else []

    if judgement:
        is_whole = bool(policy_rows) and _is_whole(judgement, judge_rows, own_row, stage)
    else:
        is_whole = not decision_id or (stage == Stage.UNCHECKED and _may_still_wait(own_row))
    rows = sorted([*own_rows, *judge_rows[:MAX_ROWS], *policy_rows], key=lambda row: row.seq)
    standings = standing_of(rows)
    return Trace(
        recall_id=recall_id,
        decision_id=decision_id,
        opening=own_row or record_row,
        delivery=delivery,
        judgement=judgement,
        rows=[(row, standings[row.seq]) for row in rows],
        rows_missing=not is_whole or not _belong_together(own_row, record_row, decision_id),
        has_more_rows=len(judge_rows) > MAX_ROWS,
    )


def _indexed(organization_id: UUID, any_id: UUID) -> QuerySet[JudgedRecall]:
    return JudgedRecall.objects.filter(
        Q(id=any_id) | Q(recall_id=any_id), organization=organization_id
    )


def _filed_under(organization_id: UUID, ref: UUID) -> list[HashedRow]:
    filed = records.rows_under(organization_id, ref).order_by("seq")
    return hashed_rows(organization_id, filed[: MAX_ROWS + 1])


def _ids(
    organization_id: UUID, any_id: UUID, read_events: Collection[str]
) -> tuple[UUID, UUID | None]:
    """The recall's and the decision's. The judge's table is asked only if the chain cannot say."""
    for row in _filed_under(organization_id, any_id):
        if row.event in read_events:
            return any_id, id_in(str(row.data.get("decision_id")))
        if row.event in records.EVENTS and (recall_id := id_in(str(row.data.get("recall_id")))):
            return recall_id, any_id
    if ids := _indexed(organization_id, any_id).values_list("recall_id", "id").first():
        return ids
    if not is_traceable(organization_id, any_id):
        raise NotFound("No recall, search or decision has this ID.")
    return any_id, None


def _is_whole(
    judgement: Judgement, judge_rows: list[HashedRow], own_row: HashedRow | None, stage: str | None
) -> bool:
    """Whether every row is there that the others show to have been written."""
    was_prepared = any(row.event == events.REQUEST_PREPARED.name for row in judge_rows)
    if judgement.record.get("send_attempted") and not was_prepared:
        return False
    # A trial begins with its recall's row. With the judge on, that row follows the record.
    if judgement.record["mode"] == Mode.TRIAL and not own_row:
        return False
    return not judgement.pending or stage not in (None, Stage.CLOSED)


def _may_still_wait(own_row: HashedRow | None) -> bool:
    allowed = timedelta(milliseconds=settings.JUDGE_TRIAL_DEADLINE_MS) + RECORDING_TAKES
    return bool(own_row and own_row.time and timezone.now() - own_row.time < allowed)


def _belong_together(
    own_row: HashedRow | None, record_row: HashedRow | None, decision_id: UUID | None
) -> bool:
    if own_row is None:
        return record_row is not None
    return own_row.data.get("decision_id") == (decision_id and str(decision_id))


def _delivery(data: dict[str, Any]) -> Delivery:
    return Delivery(
        ranker=data.get("ranker"),
        ranker_reason=data.get("ranker_reason"),
        results=[_note_ref(each) for each in data["results"]],
        named=len(data["dropped"]),
    )


def _judgement(record: records.Record) -> Judgement:
    blocking = set(record["blocking_notes"])
    local_order = [
        records.with_fractions(candidate)
        | _note_ref(candidate)
        | {"local_rank": rank, "blocks": candidate["note_id"] in blocking}
        for rank, candidate in enumerate(record["candidates"], start=1)
    ]
    answered = record.get("scores_used")
    return Judgement(
        record=record | {"mode": Mode(record["mode"])},
        policy_id=UUID(record["policy"]["id"]),
        pending="ranker" not in record,
        disclosure=Disclosure(record.get("disclosure", Disclosure.POSSIBLY_SENT)),
        reason=Reason(record["reason"]) if record.get("reason") else None,
        detail=Detail(record["detail"]) if record.get("detail") else None,
        findings=sorted(record["findings"].items()),
        local_order=local_order,
        jev_order=records.in_jevs_order({"candidates": local_order}) if answered else [],
    )


def _note_ref(listed: dict[str, Any]) -> NoteRef:
    if not 0 < (revision := int(listed["revision"])) < 2**31:
        raise ValueError("No revision has such a number.")
    return {"note_id": UUID(listed["note_id"]), "revision": revision}
