"""What each place that reports the installation's health says."""

import html
import re

from django.test import Client


def words(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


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
    assert (f"{title}: degraded" in words(operator.get("/console/"))) == (state == "degraded")
    return state
