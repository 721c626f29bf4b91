"""What the trial process does: check the trials that arrive, record them, and dispatch them."""

import gc
import pickle
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from django.conf import settings

from judge import dispatch, outbox
from judge.egress import scanner
from judge.preparing import Case, prepare


def serve(pipe: IO[bytes]) -> None:
    scanner.warm()
    # Else a full collection would walk every imported module, perhaps with the chain locked.
    gc.freeze()
    # A server that dies may leave half of a message.
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            run(pickle.load(pipe))
    dispatch.finish()


def run(cases: Sequence[Case]) -> None:
    for batch in outbox.batched(cases, organization=lambda case: case.judged.organization_id):
        with dispatch.background_work():
            if waiting := prepare(batch):
                dispatch.dispatch(waiting)
    if settings.REDIS_URL:
        # With the workers down the sweep is down too, and requests would pile up unnoticed.
        with dispatch.background_work():
            outbox.settle_overdue()
