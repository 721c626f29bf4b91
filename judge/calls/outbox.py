"""A request's life in the database: prepared, claimed at most once, and recorded exactly once.

Each step takes a batch of one organization's recalls. Locks are taken in one order: the policy,
the judged recalls, their outbox items, the service, then the chain. Rows are locked by ID.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from audit import chain
from audit.chain import Happening
from heartwood.actor import Actor, ActorKind
from heartwood.db import sql
from heartwood.db.batches import batches
from judge import events, records
from judge.calls import breaker, request
from judge.models import Disclosure, JudgedRecall, OutboxItem, Policy, Stage
from judge.records import Record
from judge.values import Detail, Reason, Reply, Unrecordable

logger = logging.getLogger(__name__)

Item = TypeVar("Item")

# How long after its deadline a call is left to the recall or the worker that has it.
GRACE = timedelta(seconds=2)
# Bounds how long a recall can wait for the chain, and how many calls one task makes at once.
BATCH = 20
CHANGING_FIELDS = (
    *("stage", "draft", "claimed_at", "disclosure", "reason"),
    *("top_changed", "call_ms", "input_tokens", "output_tokens"),
)


def batched(items: Iterable[Item], *, organization: Callable[[Item], UUID]) -> Iterator[list[Item]]:
    """No transaction spans two organizations, so neither's locks can hold up the other's."""
    groups = defaultdict(list)
    for item in items:
        groups[organization(item)].append(item)
    for group in groups.values():
        yield from batches(group, BATCH)


@dataclass
class Changes:
    """What a transaction does to its judged recalls, to be saved as its last step."""

    judged: list[JudgedRecall] = field(default_factory=list)
    items: list[OutboxItem] = field(default_factory=list)
    rows: list[Happening] = field(default_factory=list)

    def put(self, judged: JudgedRecall, preparation: Record, body: bytes) -> None:
        """Store the request, along with the chain row that announces it."""
        judged.stage, judged.draft = Stage.WAITING, None
        judged.disclosure = Disclosure.POSSIBLY_SENT
        note_ids = [candidate["note_id"] for candidate in preparation["candidates"]]
        self.judged.append(judged)
        self.items.append(OutboxItem(judged=judged, note_ids=note_ids, body=body))
        self.rows.append(Happening(events.REQUEST_PREPARED, _asker(judged), preparation, judged.id))

    def claim(self, judged: JudgedRecall) -> None:
        judged.stage, judged.claimed_at = Stage.SENDING, timezone.now()
        self.judged.append(judged)

    def close(
        self, judged: JudgedRecall, preparation: Record, reply: Reply, detail: Detail | None = None
    ) -> None:
        record = records.complete(preparation, judged, reply, detail)
        judged.draft = None
        for column, value in records.index_columns(record).items():
            setattr(judged, column, value)
        self.judged.append(judged)
        self.rows.append(Happening(events.RECORDED, _asker(judged), record, judged.id))

    def save(self) -> None:
        sql.update(*self.judged, names=CHANGING_FIELDS)
        sql.insert(*self.items)
        chain.append_all(self.rows)


def promise_record(judged: JudgedRecall, *, given_up: Reason | None = None) -> None:
    """Store an unchecked recall, so that its decision ID gets a record even after a crash."""
    if given_up:
        judged.reason, judged.deadline = given_up, judged.asked_at
    try:
        sql.insert(judged)
    except Exception as error:
        logger.exception("The judge cannot keep a record of a recall, so it takes no part.")
        raise Unrecordable from error


def lock(decision_ids: Collection[UUID]) -> QuerySet[JudgedRecall]:
    return JudgedRecall.objects.filter(id__in=decision_ids).order_by("id").select_for_update()


def take(decision_ids: Collection[UUID]) -> dict[UUID, OutboxItem]:
    """Wipe these recalls' requests, and return those that were still there."""
    waiting = OutboxItem.objects.filter(pk__in=decision_ids)
    items = {item.pk: item for item in waiting.order_by("pk").select_for_update()}
    if items:
        waiting.delete()
    return items


@transaction.atomic
def settle(replies: Mapping[UUID, Reply], *, if_unclaimed: Reason | None = None) -> None:
    """Record these endings, where the recall, the worker or the sweep has not recorded one."""
    unrecorded = list(lock(replies).exclude(stage=Stage.CLOSED))
    take([judged.id for judged in unrecorded if judged.stage == Stage.WAITING])
    preparations = records.latest_of_each(unrecorded)
    changes, reasons = Changes(), []
    for judged in unrecorded:
        reply = replies[judged.id]
        if judged.reason:  # It was given up on when it was stored.
            reply = Reply(reason=Reason(judged.reason))
        elif if_unclaimed and judged.stage == Stage.WAITING:
            reply = Reply(reason=if_unclaimed)
        reasons.append(reply.reason)
        changes.close(judged, preparations[judged.id], reply)
    breaker.count(reasons, [replies[judged.id].status for judged in unrecorded])
    changes.save()


def settle_overdue() -> None:
    """Record the recalls that nobody checked or claimed, and the calls whose process died."""
    overdue = JudgedRecall.objects.filter(
        stage__in=[Stage.UNCHECKED, Stage.WAITING, Stage.SENDING],
        deadline__lt=timezone.now() - GRACE,
    )
    found = list(batched(overdue.only("organization"), organization=lambda j: j.organization_id))
    # First and apart, so that expired words are gone even if a record cannot be written.
    for batch in found:
        with transaction.atomic():
            take([judged.id for judged in batch])
    for batch in found:
        _settle_apart([judged.id for judged in batch])


def _settle_apart(decision_ids: list[UUID]) -> None:
    """One whose chain row is damaged stays open until that is mended, and holds up no other."""
    try:
        replies = {each: Reply(reason=Reason.INTERRUPTED) for each in decision_ids}
        settle(replies, if_unclaimed=Reason.NO_WORKER)
    except Exception as error:
        if len(decision_ids) == 1:
            logger.error(
                "Cannot record the decision %s. Run verify_chain. %r", *decision_ids, error
            )
        else:
            for each in decision_ids:
                _settle_apart([each])


def wipe(
    *,
    organization_id: UUID,
    note_ids: Collection[UUID] = (),
    user_id: UUID | None = None,
    end_user_id: UUID | None = None,
    mentions: Callable[[str], bool] | None = None,
) -> int:
    """For erasure: drop the requests that hold these notes, this user's queries or a mention.

    Call it in the erasure's transaction, before its chain row. Recalls that have read their notes
    but not yet stored a request are stopped too. Returns how many requests were dropped.
    """
    Policy.objects.filter(pk=organization_id).update(erasures=F("erasures") + 1)
    erased_notes = {str(note_id) for note_id in note_ids}
    waiting = OutboxItem.objects.filter(judged__organization=organization_id).order_by("pk")
    doomed = [
        item.pk
        for item in waiting.select_related("judged").iterator()
        if erased_notes.intersection(item.note_ids)
        or (user_id and item.judged.user_id == user_id)
        or (end_user_id and item.judged.end_user_id == end_user_id)
        or (mentions and any(map(mentions, request.texts(bytes(item.body)))))
    ]
    with transaction.atomic():
        return sum(len(take(batch)) for batch in batches(doomed))


def _asker(judged: JudgedRecall) -> Actor:
    return Actor(
        kind=ActorKind.AGENT if judged.token_id else ActorKind.PERSON,
        organization_id=judged.organization_id,
        user_id=judged.user_id,
        token_id=judged.token_id,
        end_user_id=judged.end_user_id,
        agent_name=judged.agent_name,
    )
