"""What the judge does when a server starts and stops."""

import threading
from contextlib import closing, suppress
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection
from django.dispatch import receiver

from heartwood.server import server_starting, server_stopping
from judge.calls import request
from judge.policies import opted_in

OPT_IN_POLL_SECONDS = 5
FINISH_SECONDS = 10

_stopping = threading.Event()


@receiver(server_starting)
def start(**_: Any) -> None:
    # Made now, so that a backup or a second server gets it along with the other keys.
    request.installation_key()
    _stopping.clear()
    threading.Thread(target=_warm_once_opted_in, name="judge-warm-up", daemon=True).start()


@receiver(server_stopping)
def stop(**_: Any) -> None:
    from judge import trials

    _stopping.set()
    trials.finish(FINISH_SECONDS)


def _warm_once_opted_in() -> None:
    """A mode may be set through another process, so look now and then."""
    from judge.egress import scanner

    while not _stopping.is_set():
        with suppress(DatabaseError), closing(connection):
            if opted_in().exists():
                scanner.warm()
        _stopping.wait(OPT_IN_POLL_SECONDS)
