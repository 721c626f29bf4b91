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

# Bounds the memory that waiting trials take: their notes' text, and an allowance for the rest.
MAX_WAITING_CHARACTERS = 32_000_000
CHARACTERS_A_TRIAL = 20_000
# Recalls come in bursts. Trial work waits for a gap between them, for a part of its deadline.
LULL_SECONDS = 0.05
PATIENCE = 0.1
FINISH_SECONDS = 10

_preparer = ThreadPoolExecutor(1, "judge-prepare")
_lock = threading.Lock()
_waiting_characters = 0
_last_started = 0.0


def start(case: Case) -> None:
    global _last_started
    size = CHARACTERS_A_TRIAL + sum(len(candidate.body) for candidate in case.candidates)
    if not _make_room(size):
        prepare(case, stop_for=Reason.OVERLOADED)
        return
    _last_started = time.monotonic()
    run_by = _last_started + PATIENCE * case.judged.seconds_left()
    run_on(_preparer, lambda: _run(case, run_by)).add_done_callback(lambda _: _make_room(-size))


def _make_room(characters: int) -> bool:
    """Take room, or with a negative number give it back."""
    global _waiting_characters
    with _lock:
        fits = _waiting_characters + characters <= MAX_WAITING_CHARACTERS
        if fits:
            _waiting_characters += characters
        return fits


def _run(case: Case, run_by: float) -> None:
    _wait_for_a_lull(until=run_by)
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
