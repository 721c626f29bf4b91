"""What each place that reports the installation's health says."""

import re

from django.test import Client

from tests.support.pages import words


def as_operator(person):
    person.user.is_superuser = True
    person.user.save()
    return person.console()


def state_of(check, title, operator):
    """The state in `/healthz`, once System and the operator's Home are seen to agree with it."""
    state = Client().get("/healthz").json()["checks"][check]
    system = words(operator.get("/console/system/")).partition(" Parts ")[2]
    badge = re.search(rf"{title} .*?(Working|Not in use|Degraded)", system)[1]
    assert (badge == "Degraded") == (state == "degraded")
    card = re.search(
        rf"The server needs attention: [\w ,]*{title}", words(operator.get("/console/"))
    )
    assert bool(card) == (state == "degraded")
    return state
