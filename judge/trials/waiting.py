"""The server's part in a trial: one row in the recall's transaction, then a place in a queue."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

from django.conf import settings
from django.db import transaction

from judge import outbox
from judge.preparing import Case
from judge.trials.process import TrialProcess
from judge.values import Reason

logger = logging.getLogger(__name__)

# Bounds the memory that waiting trials take: their notes' text, and an allowance for the rest.
MAX_WAITING_CHARACTERS = 32_000_000
CHARACTERS_A_TRIAL = 20_000
# Trials that arrive together share their transactions, each of which locks the chain.
GATHER_SECONDS = 0.5
GATHER_SHARE_OF_DEADLINE = 0.1

process = TrialProcess()
_feeder = ThreadPoolExecutor(1, "judge-feeder")
_changed = threading.Condition()
_gathered: list[Case] = []
_waiting_characters = 0


def begin(case: Case) -> None:
    """Call it in the recall's transaction: a recall that is not answered sends nothing."""
    if _waiting_characters + _size(case) > MAX_WAITING_CHARACTERS:
        outbox.promise_record(case.judged, given_up=Reason.OVERLOADED)
    else:
        outbox.promise_record(case.judged)
        transaction.on_commit(lambda: _enqueue(case), robust=True)


def _enqueue(case: Case) -> None:
    global _waiting_characters
    with _changed:
        if not _gathered:
            _feeder.submit(_hand_over)
        _gathered.append(case)
        _waiting_characters += _size(case)
        if len(_gathered) == outbox.BATCH:
            _changed.notify()


def _hand_over() -> None:
    global _gathered, _waiting_characters
    with _changed:
        seconds = min(GATHER_SECONDS, GATHER_SHARE_OF_DEADLINE * _gathered[0].judged.seconds_left())
        _changed.wait_for(lambda: len(_gathered) >= outbox.BATCH, seconds)
        cases, _gathered = _gathered, []
    try:
        process.run(cases)
    except Exception:
        logger.exception("%d trials did not reach the judge's trial process.", len(cases))
    with _changed:
        _waiting_characters -= sum(map(_size, cases))


def _size(case: Case) -> int:
    return CHARACTERS_A_TRIAL + sum(len(candidate.body) for candidate in case.candidates)


def keep_ready(*, wanted: bool) -> None:
    """The process takes seconds to start, and memory to keep."""
    if wanted:
        process.start()
    else:
        process.stop(settings.JUDGE_TRIAL_DEADLINE_MS / 1000 + outbox.GRACE.total_seconds())


def finish(seconds: float) -> None:
    """Give the trials so far this long to end, and then stop the process for good."""
    give_up_at = time.monotonic() + seconds
    wait([_feeder.submit(lambda: None)], seconds)
    process.close(max(give_up_at - time.monotonic(), 0))
