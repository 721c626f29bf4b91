"""Gets a prepared request to whatever sends it: a Celery worker, or a thread in this server."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from django.conf import settings
from django.db import close_old_connections

from heartwood import background
from judge import outbox, tasks
from judge.models import JudgedRecall, Mode
from judge.values import Reason, Reply

logger = logging.getLogger(__name__)

TRIAL_THREADS = 8

# Apart, so that slow trial calls never hold up one that a caller is waiting for.
_senders = {
    Mode.ON: ThreadPoolExecutor(settings.REQUEST_THREADS, "judge"),
    Mode.TRIAL: ThreadPoolExecutor(TRIAL_THREADS, "judge-trial"),
}


def dispatch(judged: JudgedRecall) -> Future[None]:
    """Returns at once. Even publishing is left to a thread, as a broker can outlast a deadline."""
    return run_on(_senders[Mode(judged.mode)], lambda: _deliver(judged))


def _deliver(judged: JudgedRecall) -> None:
    decision_id = str(judged.id)
    if not settings.REDIS_URL:
        tasks.send(decision_id)
    elif not background.publish(
        tasks.send, decision_id, queue=tasks.QUEUE, expires=judged.deadline
    ):
        outbox.settle(judged.id, Reply(reason=Reason.NO_BROKER))


def run_on(threads: ThreadPoolExecutor, work: Callable[[], object]) -> Future[None]:
    def run() -> None:
        try:
            work()
        except Exception:
            logger.exception("The judge's background work failed.")
        finally:
            close_old_connections()

    return threads.submit(run)
