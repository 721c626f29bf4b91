"""A trial's caller waits for nothing: one row in its transaction, then a place in a queue.

Until the egress check has passed, the words may hold a secret, and must reach neither a disk nor
the broker. So the check runs on a thread of the server, and is no Celery task.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from time import monotonic

from django.conf import settings
from django.db import transaction

from judge.calls import dispatch, outbox
from judge.calls.prepare import Case, prepare
from judge.values import Reason

# Bounds the memory that waiting trials take: their notes' text, and an allowance for the rest.
MAX_WAITING_CHARACTERS = 32_000_000
CHARACTERS_A_TRIAL = 20_000
# Trials that arrive together share their transactions, each of which locks the chain.
GATHER_SECONDS = 0.5
GATHER_SHARE_OF_DEADLINE = 0.1

_checker = ThreadPoolExecutor(1, "judge-trials")
_changed = threading.Condition()
_gathered: list[Case] = []
_waiting_characters = 0
_deliveries: set[Future[None]] = set()


def begin(case: Case) -> None:
    """Call it in the recall's transaction: a recall that is not answered sends nothing."""
    if _waiting_characters + _size(case) > MAX_WAITING_CHARACTERS:
        outbox.promise_record(case.judged, given_up=Reason.OVERLOADED)
    else:
        outbox.promise_record(case.judged)
        transaction.on_commit(lambda: _enqueue(case), robust=True)


def run(cases: Sequence[Case]) -> None:
    """Check these trials, record them, and dispatch those that may be sent."""
    for batch in outbox.batched(cases, organization=lambda case: case.judged.organization_id):
        with dispatch.background_work():
            if waiting := prepare(batch):
                _deliveries.add(delivery := dispatch.dispatch(waiting))
                delivery.add_done_callback(_deliveries.discard)
    if settings.REDIS_URL:
        # With the workers down the sweep is down too, and requests would pile up unnoticed.
        with dispatch.background_work():
            outbox.settle_overdue()


def finish(seconds: float) -> None:
    """Give the trials so far this long to end. The sweep records those that do not."""
    give_up_at = monotonic() + seconds
    wait([_checker.submit(lambda: None)], seconds)
    wait(_deliveries.copy(), max(give_up_at - monotonic(), 0))


def _enqueue(case: Case) -> None:
    global _waiting_characters
    with _changed:
        if not _gathered:
            _checker.submit(_run_gathered)
        _gathered.append(case)
        _waiting_characters += _size(case)
        if len(_gathered) == outbox.BATCH:
            _changed.notify()


def _run_gathered() -> None:
    global _gathered, _waiting_characters
    with _changed:
        seconds = min(GATHER_SECONDS, GATHER_SHARE_OF_DEADLINE * _gathered[0].judged.seconds_left())
        _changed.wait_for(lambda: len(_gathered) >= outbox.BATCH, seconds)
        cases, _gathered = _gathered, []
    with dispatch.background_work():
        run(cases)
    with _changed:
        _waiting_characters -= sum(map(_size, cases))


def _size(case: Case) -> int:
    return CHARACTERS_A_TRIAL + sum(len(candidate.body) for candidate in case.candidates)
