"""Reads agents' rows of the chain into `Delivery`, well after the calls that wrote them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple
from uuid import UUID

from django.db import connection, transaction
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce

from audit.chain.hashed_rows import HashedRow, hashed_row, hashed_rows
from audit.events import all_events
from audit.models import Entry, Log
from audit.proof.rows import NO_PREVIOUS_ROW
from heartwood.actor import ActorKind
from heartwood.models import Organization
from heartwood.turns import in_turn
from memory import events
from memory.models import UNRECORDED, Delivery, DeliveryIndex

ROWS_A_STEP = 250
MAX_REVISION = 2**31 - 1
# What a row that was tampered with may raise, if it was given a fitting hash too.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)

# The ORM cannot add to a count in an upsert. Selecting from the notes leaves out erased ones.
_ADD = """
    INSERT INTO memory_delivery
        (note_id, revision, token_id, with_text, user_id, first_seq, last_seq, times)
    SELECT id, %s, %s, %s, %s, %s, %s, %s FROM memory_note WHERE id = %s
    ON CONFLICT (note_id, revision, token_id, with_text) DO UPDATE
    SET last_seq = excluded.last_seq, times = memory_delivery.times + excluded.times
"""


class Given(NamedTuple):
    """What one row says that an agent got."""

    note_id: UUID
    revision: int
    with_text: bool
    token_id: UUID
    user_id: UUID


def given_in(row: HashedRow) -> set[Given]:
    """Raises one of `MALFORMED`. Every read lists its notes under these three keys."""
    actor, data = row.actor, row.data
    if actor["kind"] != ActorKind.AGENT or row.event not in _reads():
        return set()
    agent = UUID(actor["token_id"]), UUID(actor["user_id"])
    # A title that several notes share opens none of them.
    with_text = row.event != events.NOTES_LISTED.name and bool(data.get("opened", True))
    named = [*(each["note_id"] for each in data.get("dropped", ())), *data.get("note_ids", ())]
    return {
        Given(UUID(each["note_id"]), _revision_number(each["revision"]), with_text, *agent)
        for each in data.get("results", ())
    } | {Given(UUID(note_id), UNRECORDED, False, *agent) for note_id in named}


def index_all() -> Iterator[DeliveryIndex]:
    """A step for each organization that is behind, in turn, until none is."""
    indexed = DeliveryIndex.objects.filter(organization_id=OuterRef("id")).values("size")
    logs = Log.objects.filter(id__in=Organization.objects.values("id"))
    behind = logs.exclude(size=Coalesce(Subquery(indexed), 0)).values_list("id", flat=True)
    return in_turn(map(index_steps, behind))


def index_steps(organization_id: UUID) -> Iterator[DeliveryIndex]:
    """Up to the chain's present end. Several processes may do this at once."""
    end = chain_size(organization_id)
    while True:
        index = index_of(organization_id)
        if index.last_hash != _hash_before(organization_id, index.size):
            yield _start_again(index)
        elif index.size < end:
            yield _extend(index, min(index.size + ROWS_A_STEP, end))
        else:
            return


def index_of(organization_id: UUID) -> DeliveryIndex:
    stored = DeliveryIndex.objects.filter(organization_id=organization_id).first()
    return stored or DeliveryIndex(organization_id=organization_id)


def chain_size(organization_id: UUID) -> int:
    return Log.objects.filter(id=organization_id).values_list("size", flat=True).first() or 0


def _extend(seen: DeliveryIndex, end: int) -> DeliveryIndex:
    log_id = seen.organization_id
    last_hash = _hash_before(log_id, end)
    entries = Entry.objects.filter(log_id=log_id, seq__gte=seen.size, seq__lt=end)
    missing = max(end - seen.size - entries.count(), 0)
    rows = hashed_rows(log_id, entries.filter(event__in=_reads()).order_by("seq"))
    seqs, damaged = _tally(rows)
    values = [
        (
            *(each.revision, each.token_id.hex, each.with_text, each.user_id.hex),
            *(found[0], found[-1], len(found), each.note_id.hex),
        )
        for each, found in seqs.items()
    ]
    with transaction.atomic():
        index = DeliveryIndex.lock(log_id)
        if (index.size, index.last_hash) == (seen.size, seen.last_hash):
            with connection.cursor() as cursor:
                cursor.executemany(_ADD, values)
            index.size, index.last_hash = end, last_hash
            index.damaged_rows += missing + damaged
            index.save()
    return index


def _tally(rows: Iterable[HashedRow]) -> tuple[dict[Given, list[int]], int]:
    seqs, damaged = defaultdict(list), 0
    for row in rows:
        try:
            given = given_in(row) if row.is_intact else None
        except MALFORMED:
            given = None
        damaged += given is None
        for each in given or ():
            seqs[each].append(row.seq)
    return seqs, damaged


@transaction.atomic
def _start_again(seen: DeliveryIndex) -> DeliveryIndex:
    """The chain is no longer the one that was indexed: it was cut, or put back by itself."""
    index = DeliveryIndex.lock(seen.organization_id)
    if (index.size, index.last_hash) == (seen.size, seen.last_hash):
        Delivery.objects.filter(note__space__organization_id=seen.organization_id).delete()
        index = DeliveryIndex(organization_id=seen.organization_id)
        index.save()
    return index


def _hash_before(log_id: UUID, size: int) -> str:
    if size == 0:
        return NO_PREVIOUS_ROW
    row = hashed_row(log_id, size - 1)
    return row.hash if row else ""


@cache
def _reads() -> frozenset[str]:
    """Only people export, and an export's rows are large."""
    names = {name for name in all_events() if name.startswith("read.")}
    return frozenset(names - {events.NOTES_EXPORTED.name})


def _revision_number(value: object) -> int:
    if not isinstance(value, int) or not 1 <= value <= MAX_REVISION:
        raise ValueError("No revision has this number.")
    return value
