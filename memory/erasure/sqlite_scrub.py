"""Clears erased bytes out of SQLite's files.

`secure_delete` zeroes a deleted row, but not the copies that rebalancing left in the unused parts
of other pages, nor the old pages in the write-ahead log. Only rewriting the file reaches those.
"""

import logging
import time

from django.db import OperationalError, connection

from heartwood.logs import describe
from memory.models import PendingScrub

logger = logging.getLogger(__name__)

# Writers queue behind a checkpoint, so it must not wait long for a reader that will not leave.
READER_PATIENCE_MS = 500
TRIES = 10
SECONDS_BETWEEN_TRIES = 0.25


def request_scrub() -> None:
    """Call this in the erasure's transaction, so that a crash cannot lose the request."""
    if connection.vendor == "sqlite":
        PendingScrub.objects.create()


def scrub() -> bool:
    """Returns whether nothing is left to do. Otherwise a sweep tries again."""
    pending = dict(PendingScrub.objects.values_list("id", "vacuumed"))
    # Erasure is durable, so a transaction that is still open is a test's, which commits nothing.
    if not pending or connection.in_atomic_block:
        return True
    requests = PendingScrub.objects.filter(id__lte=max(pending))
    try:
        if not all(pending.values()):
            with connection.cursor() as cursor:
                cursor.execute("VACUUM")
            requests.update(vacuumed=True)
        if not _empty_journal():
            return False
        requests.delete()
    except OperationalError as error:
        logger.error("Erased data is still in the files: %s", describe(error.__cause__ or error))
        return False
    return True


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
