"""What the judge does when a server starts, and what it tells the health check."""

import threading
import time
from contextlib import suppress
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection
from django.dispatch import receiver

from heartwood import background
from heartwood.health import Finding, State, probe
from heartwood.server import server_starting
from judge import request, service
from judge.policies import opted_in

OPT_IN_POLL_SECONDS = 5


@receiver(server_starting)
def start(**_: Any) -> None:
    # Made now, so that a backup or a second server gets it along with the other keys.
    request.installation_key()
    threading.Thread(target=_warm_once_wanted, name="judge-warm-up", daemon=True).start()


def _warm_once_wanted() -> None:
    """An opt-in may be made through another process, so look for one now and then."""
    while not background.stopping():
        with suppress(DatabaseError):
            if opted_in().exists():
                from judge.egress import scanner

                scanner.warm()
                connection.close()
                return
        connection.close()
        time.sleep(OPT_IN_POLL_SECONDS)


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
