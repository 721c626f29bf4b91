"""Background work: on Celery workers when there is a Redis, else on threads in the server.

Work is first a row in the database, written by the transaction that causes it. A *sweep* is a
Celery task without arguments that drains such rows. Waking one is only a hint: it also runs on a
timer, so a lost message delays work but never loses it.
"""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.db import close_old_connections, connections, transaction
from django.utils.module_loading import autodiscover_modules

from heartwood import broker
from heartwood.celery import app

logger = logging.getLogger(__name__)

RETRY_SECONDS = 2.0
BEAT_STAND_IN = 3

# A long drain returns this to give up its worker for now, and be run again.
MORE = object()

_sweeps: list["Sweep"] = []
_woken: defaultdict[str, threading.Event] = defaultdict(threading.Event)
_stopping = threading.Event()


class Sweep:
    def __init__(
        self, drain: Callable[[], object], *, name: str, every: float, gap: float, at_once: int
    ) -> None:
        self.drain = drain
        self.name = name
        self.every = every
        self.gap = gap
        # Wake-ups that piled up while no worker ran are not worth running one by one.
        self.expires = max(every, 60)
        self._woken = _woken[name]
        self._places = threading.Semaphore(at_once)
        self._was_turned_away = False

        def run() -> None:
            self._run()

        self._task = app.task(name=name, shared=False)(run)

    def _run(self) -> None:
        """Wake-ups for a long drain must not fill a worker's threads, and hold up other sweeps."""
        self._was_turned_away = True
        if not self._places.acquire(blocking=False):
            return
        self._was_turned_away = False
        try:
            has_more = self.drain() is MORE
        finally:
            self._places.release()
        if has_more or self._was_turned_away:
            self._run_again()

    def _run_again(self) -> None:
        if settings.REDIS_URL:
            self._dispatch()
        else:
            self._woken.set()

    def _serve(self) -> None:
        # With Redis, beat keeps the time, and this timer only stands in if beat has stopped.
        timer = self.every * (BEAT_STAND_IN if settings.REDIS_URL else 1)
        while not _stopping.is_set():
            self._woken.clear()
            if self._dispatch():
                _stopping.wait(self.gap)
                self._woken.wait(timer)
            else:
                _stopping.wait(RETRY_SECONDS)
        connections.close_all()

    def _dispatch(self) -> bool:
        if settings.REDIS_URL:
            return broker.publish(self._task, expires=self.expires)
        try:
            self._task()
        except Exception:
            logger.exception("The task %s failed and will be tried again.", self.name)
            return False
        finally:
            close_old_connections()
        return True


def sweep(
    name: str, *, every: float, gap: float = 0.25, at_once: int = 1
) -> Callable[[Callable[[], object]], Sweep]:
    """Declare a sweep that runs each `every` seconds, and when woken, at least `gap` apart.

    Each process may run it `at_once` times side by side, so it must be idempotent.
    """

    def register(drain: Callable[[], object]) -> Sweep:
        declared = Sweep(drain, name=name, every=every, gap=gap, at_once=at_once)
        _sweeps.append(declared)
        app.conf.beat_schedule[name] = {
            "task": name,
            "schedule": every,
            "options": {"expires": declared.expires},
        }
        return declared

    return register


def wake(name: str) -> None:
    """Ask for a sweep's run once the current transaction commits. Never blocks and never fails."""
    transaction.on_commit(_woken[name].set)


def all_sweeps() -> list[Sweep]:
    autodiscover_modules("tasks")
    return list(_sweeps)


def stopping() -> bool:
    """Whether the server is shutting down. A long drain checks this between batches."""
    return _stopping.is_set()


def start() -> list[threading.Thread]:
    """Give each sweep a thread in this server, so that a slow one holds up no other."""
    _stopping.clear()
    threads = [
        threading.Thread(target=each._serve, name=each.name, daemon=True) for each in all_sweeps()
    ]
    if settings.REDIS_URL:
        follow = partial(broker.follow_older_workers, _stopping, on_change=_wake_all)
        threading.Thread(target=follow, name="older-workers", daemon=True).start()
    for thread in threads:
        thread.start()
    return threads


def stop(threads: list[threading.Thread]) -> None:
    _stopping.set()
    _wake_all()
    for thread in threads:
        thread.join(timeout=5)


def _wake_all() -> None:
    for each in _sweeps:
        each._woken.set()
