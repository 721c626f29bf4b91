"""What the judge does when a server starts and stops, and what it tells the health check."""

import threading
from contextlib import suppress
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection
from django.dispatch import receiver

from heartwood.health import Finding, State, probe
from heartwood.server import server_starting, server_stopping
from judge import request, service
from judge.models import Mode
from judge.policies import opted_in

OPT_IN_POLL_SECONDS = 5
FINISH_SECONDS = 10

_stopping = threading.Event()


@receiver(server_starting)
def start(**_: Any) -> None:
    # Made now, so that a backup or a second server gets it along with the other keys.
    request.installation_key()
    _stopping.clear()
    threading.Thread(target=_follow_opt_ins, name="judge-warm-up", daemon=True).start()


@receiver(server_stopping)
def stop(**_: Any) -> None:
    from judge.trials import waiting

    _stopping.set()
    waiting.finish(FINISH_SECONDS)


def _follow_opt_ins() -> None:
    """A mode may be set through another process, so look now and then for what it needs."""
    from judge.egress import scanner
    from judge.trials import waiting

    while not _stopping.is_set():
        with suppress(DatabaseError, OSError):
            try:
                modes = set(opted_in().values_list("mode", flat=True).distinct())
            finally:
                connection.close()
            if Mode.ON in modes:
                scanner.warm()
            waiting.keep_ready(wanted=Mode.TRIAL in modes)
        _stopping.wait(OPT_IN_POLL_SECONDS)


@probe("judge")
def health() -> Finding:
    if not opted_in().exists():
        return Finding(State.OK)
    from judge import workers

    obstacle = service.obstacle()
    problem = f"{obstacle.label}." if obstacle else workers.problem()
    return (
        Finding(State.DEGRADED, f"The judge is not in use. {problem}")
        if problem
        else Finding(State.OK)
    )
