"""Background work: on Celery workers when there is a Redis, else on threads in the server.

Work is first a row in the database, written by the transaction that causes it. A *sweep* is a
Celery task without arguments that drains such rows. Waking one is only a hint: it also runs on a
timer, so a lost message delays work but never loses it.
"""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import close_old_connections, connections, transaction
from django.utils.module_loading import autodiscover_modules

from heartwood.celery import app
from heartwood.health import Finding, State, probe
from heartwood.logs import describe

logger = logging.getLogger(__name__)

RETRY_SECONDS = 2.0
BEAT_STAND_IN = 3
PING_SECONDS = 0.5

# A long drain returns this to give up its worker for now, and be run again.
MORE = object()

_sweeps: list["Sweep"] = []
_woken: defaultdict[str, threading.Event] = defaultdict(threading.Event)
_stopping = threading.Event()


class Sweep:
    def __init__(self, drain: Callable[[], object], *, name: str, every: float, gap: float) -> None:
        self.drain = drain
        self.name = name
        self.every = every
        self.gap = gap
        # Wake-ups that piled up while no worker ran are not worth running one by one.
        self.expires = max(every, 60)
        self._woken = _woken[name]

        def run() -> None:
            if drain() is MORE:
                self._run_again()

        self._task = app.task(name=name, shared=False)(run)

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
            return publish(self._task, expires=self.expires)
        try:
            self._task()
        except Exception:
            logger.exception("The task %s failed and will be tried again.", self.name)
            return False
        finally:
            close_old_connections()
        return True


def sweep(name: str, *, every: float, gap: float = 0.25) -> Callable[[Callable[[], object]], Sweep]:
    """Declare a sweep that runs each `every` seconds, and when woken, at least `gap` apart.

    Several processes may run it at once, so it must be idempotent.
    """

    def register(drain: Callable[[], object]) -> Sweep:
        declared = Sweep(drain, name=name, every=every, gap=gap)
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


def publish(task: Any, *args: str, **options: Any) -> bool:
    """Hand a task to Redis with one attempt. Returns whether the broker took it."""
    try:
        with app.connection_for_write(transport_options={"max_retries": 0}) as broker:
            task.apply_async(args, connection=broker, **options)
    except Exception as error:
        logger.warning("The broker did not take the task %s: %s", task.name, describe(error))
        return False
    return True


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
    for thread in threads:
        thread.start()
    return threads


def stop(threads: list[threading.Thread]) -> None:
    _stopping.set()
    for each in _sweeps:
        each._woken.set()
    for thread in threads:
        thread.join(timeout=5)


def broker_answers() -> bool:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    try:
        with redis.Redis.from_url(
            settings.REDIS_URL,
            socket_timeout=PING_SECONDS,
            socket_connect_timeout=PING_SECONDS,
            retry=Retry(NoBackoff(), 0),
        ) as client:
            return bool(client.ping())
    except (redis.RedisError, ValueError):
        return False


@probe("broker")
def broker_health() -> Finding:
    """Reads and writes go on without Redis, so it is never `DOWN`."""
    if not settings.REDIS_URL or broker_answers():
        return Finding(State.OK)
    return Finding(State.DEGRADED, "Redis does not answer, so background work is waiting.")
