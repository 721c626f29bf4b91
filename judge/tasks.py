from typing import Any
from uuid import UUID

from celery.signals import worker_ready

from heartwood.background import sweep
from heartwood.celery import app
from judge.calls import outbox, workers
from judge.calls.send import send_requests

# Only the workers on this queue need the API key and a way out.
QUEUE = "judge"


@app.task(name="judge.send")
def send(*decision_ids: str) -> None:
    send_requests([UUID(each) for each in decision_ids])


@sweep("judge.settle_overdue", every=5)
def settle_overdue() -> None:
    outbox.settle_overdue()


@worker_ready.connect
def announce_worker(**_: Any) -> None:
    if QUEUE in app.amqp.queues.consume_from:
        workers.keep_announcing()
