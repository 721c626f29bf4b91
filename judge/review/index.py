"""`JudgedRecall` indexes the records, and is not hashed. This keeps it from outweighing them."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from audit.chain.hashed_rows import HashedRow, hashed_rows
from audit.chain.inclusion import standing_of
from audit.chain.verification import content_check
from audit.models import Entry
from audit.proof.faults import Fault
from audit.proof.walk import Row
from heartwood.models import User
from judge import events, records
from judge.models import Disclosure, JudgedRecall, Stage
from judge.records import UNREADABLE


@dataclass(frozen=True)
class Listed:
    """A line of the list. `judged` is as the chain has it, or None if its rows do not verify."""

    id: UUID
    judged: JudgedRecall | None
    username: str = ""


def as_recorded(organization_id: UUID, page: Sequence[JudgedRecall]) -> list[Listed]:
    # Asked only by `ref`, or SQLite would walk the index of events through the whole chain.
    filed = Entry.objects.filter(ref__in=[each.id for each in page])
    refs = {
        seq: ref
        for log_id, seq, ref, event in filed.values_list("log_id", "seq", "ref", "event")
        if log_id == organization_id and event in records.EVENTS
    }
    wanted = Entry.objects.filter(log_id=organization_id, seq__in=refs)
    rows = hashed_rows(organization_id, wanted)
    standings, by_decision = standing_of(rows), defaultdict(list)
    for row in rows:
        by_decision[refs[row.seq]].append(row)

    found: dict[UUID, JudgedRecall | None] = dict.fromkeys(each.id for each in page)
    for each in page:
        if all(standings[row.seq].verifies for row in by_decision[each.id]):
            with suppress(*UNREADABLE):
                found[each.id] = _from_rows(each, by_decision[each.id])
    askers = User.objects.filter(id__in=[each.user_id for each in found.values() if each])
    names = dict(askers.values_list("id", "username"))
    return [
        Listed(key, each, names.get(each.user_id, "") if each and each.user_id else "")
        for key, each in found.items()
    ]


def _from_rows(indexed: JudgedRecall, rows: list[HashedRow]) -> JudgedRecall | None:
    if (row := records.fullest(rows)) is None:
        # Nothing is sent before a row exists, so it is the one stage that needs none.
        indexed.disclosure = Disclosure.NOT_SENT
        return indexed if indexed.stage == Stage.UNCHECKED else None
    if row.event == events.RECORDED.name:
        outcome = records.index_columns(row.data)
    elif indexed.stage == Stage.CLOSED:
        return None
    else:
        stage = Stage.SENDING if indexed.stage == Stage.SENDING else Stage.WAITING
        outcome = {"stage": stage, "disclosure": Disclosure.POSSIBLY_SENT}
    assert row.time
    return JudgedRecall(
        id=indexed.id,
        asked_at=row.time,
        user_id=UUID(row.actor["user_id"]),
        agent_name=row.actor["agent"] or "",
        mode=row.data["mode"],
        **outcome,
    )


@content_check
class IndexMatchesTheRecords:
    """The list's filters and the report read the index, so an edit of it could hide a request."""

    def __init__(self, log_id: UUID) -> None:
        self._index = JudgedRecall.objects.filter(organization=log_id)

    def check(self, rows: Sequence[Row]) -> None:
        expected = {
            row.seq: _indexed_as(row) for row in rows if row.fields["event"] == events.RECORDED.name
        }
        if not expected:
            return
        wanted = self._index.filter(id__in=[columns["id"] for columns in expected.values()])
        stored = {each["id"]: each for each in wanted.values(*next(iter(expected.values())))}
        for seq, columns in expected.items():
            if stored.get(columns["id"]) != columns:
                raise Fault.in_row(
                    seq,
                    f"records the decision {columns['id']}, "
                    "which was changed or deleted in the list of judged recalls",
                )

    def finish(self) -> None:
        pass


def _indexed_as(row: Row) -> records.Record:
    try:
        record, agent = row.fields["data"], row.fields["actor"]["agent"]
        asked = {"id": UUID(record["decision_id"]), "agent_name": agent or ""}
        return asked | records.index_columns(record)
    except UNREADABLE:
        raise Fault.in_row(row.seq, "is not a judge's record") from None
