"""Puts several tenants' waiting work in an order in which none holds up another."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeVar

from django.db.models import F, Model, OrderBy, QuerySet, Window
from django.db.models.functions import RowNumber

Job = TypeVar("Job")
Row = TypeVar("Row", bound=Model)


def rows_in_turn(rows: QuerySet[Row], *, tenant: str, order: OrderBy, limit: int) -> list[Row]:
    """Every tenant's first row, then every tenant's second, and so on."""
    turns = rows.annotate(turn=Window(RowNumber(), partition_by=F(tenant), order_by=order))
    # Only keys are sorted, since the rows may be many and wide.
    keys = list(turns.order_by("turn", order).values_list("pk", flat=True)[:limit])
    found = {row.pk: row for row in rows.filter(pk__in=keys)}
    return [found[key] for key in keys if key in found]


def in_turn(queues: Iterable[Iterator[Job]]) -> Iterator[Job]:
    waiting = deque(queues)
    while waiting:
        queue = waiting.popleft()
        if (job := next(queue, None)) is not None:
            waiting.append(queue)
            yield job
