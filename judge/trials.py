"""A trial's caller waits for nothing, so even its egress check runs after the recall.

Until that check has passed, the words are only in this process's memory: they may hold a secret,
and must not be stored. A trial that is lost in a crash has therefore sent nothing.
"""

import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from django.conf import settings
from django.dispatch import receiver

from heartwood import background
from heartwood.server import server_stopping
from judge import outbox
from judge.dispatch import dispatch, run_on
from judge.preparing import Case, prepare
from judge.values import Reason

MAX_WAITING = 500
# Recalls come in bursts. Trial work waits for a gap between them, but not for long.
LULL_SECONDS = 0.05
PATIENCE_SECONDS = 2.0
FINISH_SECONDS = 10

_preparer = ThreadPoolExecutor(1, "judge-prepare")
_places = threading.BoundedSemaphore(MAX_WAITING)
_last_started = 0.0


def start(case: Case) -> None:
    global _last_started
    if not _places.acquire(blocking=False):
        prepare(case, stop_for=Reason.OVERLOADED)
        return
    _last_started = started = time.monotonic()
    run_on(_preparer, lambda: _run(case, started)).add_done_callback(lambda _: _places.release())


def _run(case: Case, started: float) -> None:
    _wait_for_a_lull(until=started + PATIENCE_SECONDS)
    if prepare(case, stop_for=Reason.INTERRUPTED if background.stopping() else None) is None:
        dispatch(case.judged)
    if settings.REDIS_URL:
        # With the workers down the sweep is down too, and requests would pile up unnoticed.
        outbox.settle_overdue()


def _wait_for_a_lull(*, until: float) -> None:
    while (seconds := min(_last_started + LULL_SECONDS, until) - time.monotonic()) > 0:
        time.sleep(seconds)


def finish(timeout: float) -> None:
    """Wait until every trial so far has its first chain row."""
    wait([_preparer.submit(lambda: None)], timeout)


@receiver(server_stopping)
def _finish_before_exit(**_: Any) -> None:
    finish(FINISH_SECONDS)
