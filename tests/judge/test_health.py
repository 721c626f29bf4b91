"""The judge's page, Home, System and `/healthz` tell one story."""

from concurrent.futures import Future

import pytest
from django.utils import timezone

from judge.calls import breaker
from judge.egress import scanner
from judge.models import Service
from tests.judge.conftest import QUERY
from tests.support.health import as_operator, state_of
from tests.support.jev import API_KEY
from tests.support.pages import words


@pytest.fixture
def judge_state(org_admin, outsider):
    admin, operator = org_admin.console(), as_operator(outsider)

    def look(saying=""):
        state = state_of("judge", "Judge", operator)
        assert ("The judge is not working" in words(admin.get("/console/"))) == (state != "ok")
        assert saying in words(admin.get("/console/judge/"))
        return state

    return look


def test_a_judge_that_nobody_uses_is_not_called_working(owner):
    page = words(as_operator(owner).get("/console/system/"))
    assert "No organization has opted in. Not in use" in page


def test_an_address_without_consent(opt_in, judge_state, settings, client):
    opt_in("on")
    assert judge_state() == "ok"

    settings.TYPESAFE_BASE_URL = settings.TYPESAFE_BASE_URL.replace("127.0.0.1", "localhost")
    assert judge_state("address has changed") == "degraded"
    assert not any(name in client.get("/healthz").text for name in ("acme", "localhost"))
    opt_in("on")
    assert judge_state() == "ok"


def test_failures_count_until_a_call_succeeds(jev, opt_in, agent, notes, judge_state):
    opt_in("on")
    jev.refuse(500)
    agent.recall(query=QUERY)
    assert judge_state() == "ok"
    for _ in range(breaker.FAILURES_BEFORE_PAUSE - 1):
        agent.recall(query=QUERY)

    Service.objects.update(paused_until=timezone.now())
    assert judge_state("none has succeeded since") == "degraded"
    jev.answer()
    agent.recall(query=QUERY)
    assert judge_state() == "ok"


def test_a_refused_key_counts_at_once(opt_in, agent, notes, judge_state, settings):
    opt_in("on")
    settings.TYPESAFE_API_KEY = "not-the-fake-judges-key"
    agent.recall(query=QUERY)
    assert judge_state("refused the API key") == "degraded"

    settings.TYPESAFE_API_KEY = API_KEY
    agent.recall(query=QUERY)
    assert judge_state() == "ok"


def test_a_scanner_that_cannot_load(opt_in, judge_state, monkeypatch):
    opt_in("on")
    monkeypatch.setattr(scanner, "_loading", failed := Future())
    failed.set_exception(OSError())
    assert judge_state("scanner cannot be loaded") == "degraded"
