"""Reads a chain from a given row on, a bounded stretch at a time, for whoever keeps a copy."""

from typing import NamedTuple

from django.db.models.functions import Length

from audit.chain.hashed_rows import HashedRow, hashed_rows
from audit.models import Entry
from heartwood.actor import Actor
from heartwood.errors import Conflict

# One erasure's row can take megabytes.
BYTES_A_STRETCH = 4 * 1024 * 1024


class Stretch(NamedTuple):
    rows: list[HashedRow]
    has_more: bool


def rows_after(*, actor: Actor, seq: int, limit: int) -> Stretch:
    """Appends commit in the order of their numbers, so a row never turns up behind a reader.

    This adds no row of its own, or a reader would never reach the end.
    """
    actor.require_admin_of(actor.organization_id)
    entries = Entry.objects.filter(log_id=actor.organization_id).order_by("seq")
    later = entries.filter(seq__gt=seq)
    found = later.values_list("seq", Length("row"))[: limit + 1]
    # SQLite stores whatever it is given, also as a row's number.
    sizes = [(number, size) for number, size in found if isinstance(number, int)]
    if not sizes:
        if not entries.filter(seq=seq).exists():
            raise Conflict(
                f"The chain has no row {max(seq, 0)}. If you were given that row, the chain was "
                "cut off or restored from a backup since."
            )
        return Stretch([], has_more=False)

    last, total = sizes[0]
    for number, size in sizes[1:limit]:
        if (total := total + size) > BYTES_A_STRETCH:
            break
        last = number
    rows = hashed_rows(actor.organization_id, later.filter(seq__lte=last))
    return Stretch(rows, has_more=last < sizes[-1][0])
