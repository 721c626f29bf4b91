"""Gets prepared requests to whatever sends them: a Celery worker, or a thread in this process."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from django.conf import settings
from django.db import close_old_connections

from heartwood import broker
from judge import tasks
from judge.calls import outbox
from judge.models import JudgedRecall
from judge.values import Reason, Reply

logger = logging.getLogger(__name__)

_senders = ThreadPoolExecutor(settings.REQUEST_THREADS, "judge")


def dispatch(batch: Sequence[JudgedRecall]) -> Future[None]:
    """Returns at once. Even publishing is left to a thread, as a broker can outlast a deadline."""
    return _senders.submit(_deliver, batch)


@contextmanager
def background_work() -> Iterator[None]:
    """A failure is only logged, since the sweep records whatever it leaves open."""
    try:
        yield
    except Exception:
        logger.exception("The judge's background work failed.")
    finally:
        close_old_connections()


@background_work()
def _deliver(batch: Sequence[JudgedRecall]) -> None:
    decision_ids = [str(judged.id) for judged in batch]
    expires = max(judged.deadline for judged in batch)
    if not settings.REDIS_URL:
        tasks.send(*decision_ids)
    elif not broker.publish(tasks.send, *decision_ids, queue=tasks.QUEUE, expires=expires):
        outbox.settle({judged.id: Reply(reason=Reason.NO_BROKER) for judged in batch})
