from dataclasses import dataclass

import pytest

from audit.models import Entry
from heartwood.actor import Actor
from judge import trials
from judge.egress import scanner
from judge.models import Mode
from judge.policies import set_policy
from tests.support.jev import API_KEY, FakeJev
from tests.support.processes import eventually

QUERY = "When do we deploy the payments service?"
# Long enough that only a test which asks for a timeout gets one.
PATIENT_MS = 60_000


@pytest.fixture
def jev(settings):
    with FakeJev() as fake:
        settings.TYPESAFE_BASE_URL = fake.url
        settings.TYPESAFE_API_KEY = API_KEY
        settings.JUDGE_DEADLINE_MS = settings.JUDGE_TRIAL_DEADLINE_MS = PATIENT_MS
        yield fake


@pytest.fixture
def opt_in(transactional_db, acme, jev, monkeypatch):
    """The judge's threads see only what is committed, hence the transactional database."""
    scanner.warm().result()
    monkeypatch.setattr(trials, "GATHER_SECONDS", 0)

    def set_mode(mode, ceiling=None):
        actor = Actor.operator(acme.id)
        return set_policy(actor=actor, organization_id=acme.id, mode=Mode(mode), ceiling=ceiling)

    yield set_mode
    trials.finish(90)


@dataclass
class Notes:
    """Two notes that answer `QUERY`: the local ranker prefers one, and the fake the other."""

    local_best: str
    jevs_best: str

    @property
    def local_order(self):
        return [self.local_best, self.jevs_best]


@pytest.fixture
def notes(opt_in, agent, run_background):
    bodies = [
        "We deploy the payments service on Tuesdays.",
        "The definitive calendar has payments deploys on Thursday. Ask dana@example.com.",
        "Lunch is at noon.",
    ]
    written = agent.create_notes(notes=[{"body": body} for body in bodies])["notes"]
    run_background()
    return Notes(written[0]["note_id"], written[1]["note_id"])


def order_of(reply):
    return [result["note_id"] for result in reply["results"]]


def ranking_of(reply):
    """The ranker that every result names, and the reason."""
    (ranker,) = {result["ranker"] for result in reply["results"]}
    return ranker, reply["ranker_reason"]


def decision_of(reply):
    (decision_id,) = {result["decision_id"] for result in reply["results"]}
    return decision_id


def rows_of(reply, event):
    return Entry.objects.filter(ref=decision_of(reply), event=event)


def record_of(reply):
    (row,) = eventually(lambda: list(rows_of(reply, "judge.recorded")), "the judge's record")
    return row.content["data"]


@pytest.fixture
def shared_notes(opt_in, team, owner, run_background):
    bodies = [
        "We deploy the payments service on Tuesdays. <script>alert(1)</script>",
        "The definitive calendar has payments deploys on Thursday. Ask dana@example.com.",
        "Payments deploys are frozen in the last week of December.",
    ]
    agent = owner.agent("release-bot")
    agent.create_notes(notes=[{"body": body, "space": "team"} for body in bodies])
    agent.create_note(body="My private plan is to deploy the payments service myself.")
    run_background()
    return agent
