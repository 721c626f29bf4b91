"""The judge's record: what its chain rows hold, and how they are read back.

Rows hold identifiers, numbers and digests, and never the words of a query or a note.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import zip_longest
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from audit.chain.hashed_rows import HashedRow
from audit.models import Entry
from audit.proof.rows import millionths
from heartwood.errors import Unavailable
from judge import events
from judge.calls.request import Seal
from judge.egress.check import Decision
from judge.models import Disclosure, JudgedRecall, Mode, Policy, Stage
from judge.policies import terms
from judge.values import Detail, JudgeCandidate, Ordering, Ranker, RankerReason, Reason, Reply

Record = dict[str, Any]

# The rows that hold a record: its preparation, and then the whole.
EVENTS = (events.REQUEST_PREPARED.name, events.RECORDED.name)
# What reading a record raises once someone has tampered with its row.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, OverflowError)


def draft(judged: JudgedRecall, policy: Policy, candidates: Sequence[JudgeCandidate]) -> Record:
    """All that is known before the egress check."""
    return {
        "decision_id": str(judged.id),
        "recall_id": str(judged.recall_id),
        "mode": str(judged.mode),
        "policy": {"id": str(policy.version_id), "version": policy.version, **terms(policy)},
        "model_requested": settings.JUDGE_MODEL,
        "candidates": [
            {
                "note_id": str(each.note_id),
                "revision": each.revision,
                "local_score": millionths(each.score),
            }
            for each in candidates
        ],
        **describe_check(Decision(), seal=None, milliseconds=None),
        "egress": "unchecked",
    }


def describe_check(decision: Decision, seal: Seal | None, milliseconds: int | None) -> Record:
    """What makes a draft into a preparation: all that is known before a send."""
    return {
        "egress": "held_back" if decision.reason else "allowed",
        "findings": dict(decision.findings),
        "blocking_notes": [str(note_id) for note_id in decision.blocking_notes],
        "query_blocks": decision.query_blocks,
        "request_hash": seal.hash if seal else None,
        "hash_key_id": seal.key_id if seal else None,
        "timings_ms": {"check": milliseconds},
    }


def complete(
    preparation: Record, judged: JudgedRecall, reply: Reply, detail: Detail | None
) -> Record:
    """The whole record: the preparation, and how the call ended or why there was none."""
    ranker_reason = reply.reason.for_caller if reply.reason else None
    if judged.mode == Mode.TRIAL:
        ranker_reason = RankerReason.TRIAL
    candidates = preparation["candidates"]
    probabilities = map(millionths, reply.probabilities)
    return preparation | {
        "ranker": Ranker.LOCAL if ranker_reason else Ranker.JEV,
        "ranker_reason": ranker_reason,
        "scores_used": reply.reason is None,
        "reason": reply.reason,
        "detail": detail,
        "disclosure": _disclosure(preparation, reply.reason),
        "send_attempted": judged.claimed_at is not None,
        "http_status": reply.status,
        "request_id": reply.request_id,
        "model_answered": reply.model,
        "candidates": [
            candidate | {"probability": probability}
            for candidate, probability in zip_longest(candidates, probabilities)
        ],
        "tokens": {"input": reply.input_tokens, "output": reply.output_tokens},
        "timings_ms": preparation["timings_ms"]
        | {
            "call": reply.milliseconds,
            "total": round((timezone.now() - judged.asked_at).total_seconds() * 1000),
        },
    }


def _disclosure(preparation: Record, reason: Reason | None) -> Disclosure:
    """Once a request exists, only an answer settles what became of it."""
    if preparation["request_hash"] is None:
        return Disclosure.NOT_SENT
    return Disclosure.POSSIBLY_SENT if reason else Disclosure.ANSWERED


def in_jevs_order(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    """An answered record's candidates. The sort is stable, so ties keep their local order."""
    return sorted(record["candidates"], key=lambda candidate: -candidate["probability"])


def verdict_of(record: Record) -> Ordering:
    """What the caller gets is read from the record, so the two cannot disagree."""
    ranker = Ranker(record["ranker"])
    candidates = in_jevs_order(record) if ranker is Ranker.JEV else record["candidates"]
    return Ordering(
        order=tuple(UUID(candidate["note_id"]) for candidate in candidates),
        ranker=ranker,
        ranker_reason=record["ranker_reason"] and RankerReason(record["ranker_reason"]),
        decision_id=UUID(record["decision_id"]),
    )


def index_columns(record: Record) -> Record:
    """What `JudgedRecall` copies from a whole record."""
    is_changed = record["scores_used"] and in_jevs_order(record)[0] != record["candidates"][0]
    return {
        "stage": Stage.CLOSED,
        "disclosure": record["disclosure"],
        "reason": record["reason"] or "",
        "top_changed": is_changed if record["scores_used"] else None,
        "call_ms": record["timings_ms"]["call"],
        "input_tokens": record["tokens"]["input"],
        "output_tokens": record["tokens"]["output"],
    }


def fullest(rows: Iterable[HashedRow]) -> HashedRow | None:
    """Of a decision's rows, the one with its record, or else with its preparation."""
    by_event = {row.event: row for row in rows}
    return by_event.get(events.RECORDED.name) or by_event.get(events.REQUEST_PREPARED.name)


def rows_under(organization_id: UUID, ref: UUID) -> QuerySet[Entry]:
    return Entry.objects.filter(log_id=organization_id, ref=ref)


def latest(judged: JudgedRecall) -> Record:
    """The record from the chain, or while it is under way its preparation or its draft."""
    return latest_of_each([judged])[judged.id]


def latest_of_each(batch: Sequence[JudgedRecall]) -> dict[UUID, Record]:
    found = {judged.id: judged.draft for judged in batch if judged.draft}
    # Asked only by `ref`, or SQLite would walk the index of events through the whole chain.
    rows = Entry.objects.filter(ref__in=[judged.id for judged in batch])
    for row in sorted(rows, key=attrgetter("seq")):
        if row.ref and row.event in EVENTS:
            found[row.ref] = row.content["data"]
    return found


def record_for_recall(
    *, organization_id: UUID, recall_id: UUID, readable: Container[UUID]
) -> Record | None:
    """The record as an agent sees it: with scores as fractions, naming only `readable` notes.

    While `pending` is true, it has only the fields of the draft or the preparation.
    """
    judged = JudgedRecall.objects.filter(organization=organization_id, recall_id=recall_id).first()
    if judged is None:
        return None
    try:
        return _for_an_agent(latest(judged), readable)
    except UNREADABLE:
        raise Unavailable(
            "The judge's record is damaged. Ask an admin to verify the chain."
        ) from None


def _for_an_agent(record: Record, readable: Container[UUID]) -> Record:
    return record | {
        "pending": "ranker" not in record,
        "blocking_notes": [each for each in record["blocking_notes"] if UUID(each) in readable],
        "candidates": [
            with_fractions(candidate)
            for candidate in record["candidates"]
            if UUID(candidate["note_id"]) in readable
        ],
    }


def with_fractions(candidate: Mapping[str, Any]) -> dict[str, Any]:
    probability = candidate.get("probability")
    return {
        **candidate,
        "local_score": candidate["local_score"] / 1_000_000,
        "probability": None if probability is None else probability / 1_000_000,
    }
