"""Redis as Celery's broker: reaching it, and the queue on which our workers listen."""

import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from celery.signals import celeryd_after_setup
from django.conf import settings

from heartwood.celery import app
from heartwood.health import Finding, State, probe
from heartwood.logs import describe

if TYPE_CHECKING:
    import redis

logger = logging.getLogger(__name__)

PING_SECONDS = 0.5
# Celery's default, which any application on the same Redis may use. Format 1 used it too.
SHARED_QUEUE = "celery"
ASK_WORKERS_SECONDS = 5

_queue: str = settings.CELERY_TASK_DEFAULT_QUEUE


def publish(task: Any, *args: str, **options: Any) -> bool:
    """Hand a task to Redis with one attempt. Returns whether the broker took it."""
    try:
        with app.connection_for_write(transport_options={"max_retries": 0}) as broker:
            task.apply_async(args, connection=broker, **{"queue": _queue} | options)
    except Exception as error:
        logger.warning("The broker did not take the task %s: %s", task.name, describe(error))
        return False
    return True


def follow_older_workers(stopping: threading.Event, *, on_change: Callable[[], None]) -> None:
    """Publish on the shared queue while our only workers listen there, as during an upgrade."""
    global _queue
    own = settings.CELERY_TASK_DEFAULT_QUEUE
    while not stopping.is_set():
        heard = _queues_of_our_workers()
        chosen = SHARED_QUEUE if SHARED_QUEUE in heard and own not in heard else own
        if chosen != _queue:
            _queue = chosen
            on_change()
        if own in heard:
            return
        stopping.wait(ASK_WORKERS_SECONDS)


def _queues_of_our_workers() -> set[str]:
    try:
        with app.connection_for_write(transport_options={"max_retries": 0}) as broker:
            workers = app.control.inspect(connection=broker)
            tasks, queues = workers.registered() or {}, workers.active_queues() or {}
    except Exception:  # Publishing reports a broker that is down.
        return set()
    ours = [name for name in tasks if not app.conf.beat_schedule.keys().isdisjoint(tasks[name])]
    return {queue["name"] for name in ours for queue in queues.get(name, [])}


@celeryd_after_setup.connect
def listen_on_our_queue_too(**_: Any) -> None:
    """`--queues=celery` has always meant the ordinary work."""
    if SHARED_QUEUE in app.amqp.queues.consume_from:
        app.amqp.queues.select_add(app.amqp.queues[settings.CELERY_TASK_DEFAULT_QUEUE])


def client() -> "redis.Redis":
    """For a quick look: it neither waits long nor tries again."""
    # Imported late, because an installation without Redis should not pay for it.
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    return redis.Redis.from_url(
        settings.REDIS_URL,
        socket_timeout=PING_SECONDS,
        socket_connect_timeout=PING_SECONDS,
        retry=Retry(NoBackoff(), 0),
    )


def problem() -> str | None:
    import redis

    try:
        with client() as broker:
            broker.ping()
    except (redis.RedisError, ValueError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "has a certificate that is not trusted"
        return "does not answer"
    return None


@probe("broker")
def broker_health() -> Finding:
    """Reads and writes go on without Redis, so it is never `DOWN`."""
    if not settings.REDIS_URL:
        inside = "None is set. Background work runs inside this server."
        return Finding(State.OK, inside, in_use=False)
    if cause := problem():
        return Finding(State.DEGRADED, f"Redis {cause}, so background work is waiting.")
    return Finding(State.OK)
