"""Clears erased bytes out of SQLite's files.

`secure_delete` zeroes a deleted row, but not the copies that rebalancing left in the unused parts
of other pages, nor the old pages in the write-ahead log. Only rewriting the file reaches those.
"""

import logging
import time
from datetime import timedelta

from django.db import OperationalError, connection
from django.utils import timezone

from heartwood.logs import describe
from memory.models import PendingScrub, ScrubRest

logger = logging.getLogger(__name__)

# Writers queue behind a checkpoint, so it must not wait long for a reader that will not leave.
READER_PATIENCE_MS = 500
TRIES = 10
SECONDS_BETWEEN_TRIES = 0.25
# Writers wait for a rewrite. Each earns a rest, and a few rests may be owed before one is taken.
SHORTEST_REST = timedelta(seconds=20)
REST_BY_DURATION = 20
REST_OWED = 3 * SHORTEST_REST


def request_scrub(*, may_wait: bool = False) -> None:
    """Call this in the erasure's transaction, so that a crash cannot lose the request."""
    if connection.vendor == "sqlite":
        PendingScrub.objects.create(may_wait=may_wait)


def scrub(*, may_wait: bool = False) -> bool:
    """Returns whether nothing is left to do. Otherwise a sweep tries again.

    Requests that `may_wait` share a later rewrite if there were several just now.
    """
    pending = dict(PendingScrub.objects.values_list("id", "vacuumed"))
    # Erasure is durable, so a transaction that is still open is a test's, which commits nothing.
    if not pending or connection.in_atomic_block:
        return True
    requests = PendingScrub.objects.filter(id__lte=max(pending))
    try:
        if not all(pending.values()):
            if may_wait and _is_resting() and not requests.filter(may_wait=False).exists():
                return False
            _rewrite()
            requests.update(vacuumed=True)
        if not _empty_journal():
            return False
        requests.delete()
    except OperationalError as error:
        logger.error("Erased data is still in the files: %s", describe(error.__cause__ or error))
        return False
    return True


def _is_resting() -> bool:
    return ScrubRest.objects.filter(until__gt=timezone.now()).exists()


def _rewrite() -> None:
    started = timezone.now()
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
    now = timezone.now()
    rest = max(SHORTEST_REST, REST_BY_DURATION * (now - started))
    since = max([now - REST_OWED, *ScrubRest.objects.values_list("until", flat=True)])
    ScrubRest.objects.update_or_create(id=1, defaults={"until": min(since, now) + rest})


def _empty_journal() -> bool:
    with connection.cursor() as cursor:
        (usual_patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {READER_PATIENCE_MS}")
        try:
            # A checkpoint does not wait for another that is running, so it takes a few tries.
            for _ in range(TRIES):
                # Before SQLite 3.51.3, a checkpoint that meets a write can lose that write.
                with connection.holding_back_writers():  # type: ignore[attr-defined]
                    is_busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not is_busy:
                    return True
                time.sleep(SECONDS_BETWEEN_TRIES)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_patience}")
    return False
