"""What the console says of who gets a note, checked against what agents do get."""

import pytest
from django.urls import reverse

from heartwood.classification import Level
from tests.memory.test_pins import loaded, pin, write
from tests.support.end_users import end_user_of
from tests.support.forms import OpenForm


def said(response):
    return " ".join(map(str, response.context["messages"]))


@pytest.mark.parametrize(
    ("typed", "reached", "words"),
    [
        ({"space": "team"}, 2, "Your agents can recall it now."),
        ({}, 1, "1 of your 2 agents can recall it now. For the rest, the token leaves out"),
        (
            {"space": "team", "classification": Level.RESTRICTED},
            0,
            "none of your agents can recall it now: the note is restricted, and the token is",
        ),
        ({"expires_at": "2020-01-01T00:00"}, 0, "it has already expired"),
    ],
)
def test_saving_a_note_says_who_can_recall_it(org_admin, team, typed, reached, words):
    agents = [org_admin.agent(), org_admin.agent(space_slugs=["team"])]

    page = OpenForm(org_admin.console(), "/console/notes/new/").send(body="Zebra facts.", **typed)

    assert words in said(page)
    assert sum(len(agent.recall(query="zebra facts")["results"]) for agent in agents) == reached


@pytest.mark.parametrize(
    ("note", "words"),
    [
        ({}, "Your agents will load it"),
        ({"classification": Level.RESTRICTED}, "none of your agents will load it"),
        ({"words": 1501}, "does not fit the default budget"),
    ],
)
def test_pinning_says_who_will_load_it(org_admin, note, words):
    agent, fields = org_admin.agent(), {"note_id": write(org_admin, "Rules", **note)}

    page = org_admin.console().post("/console/context/add/", fields, follow=True)

    assert words in said(page)
    assert loaded(agent) == ([] if note else ["Rules"])


def test_the_preview_says_why_a_pin_is_kept_from_the_agent(org_admin, owner, team):
    org_admin.agent(space_slugs=["team"])
    owner.agent()
    pin(org_admin, "Mine")
    pin(org_admin, "Salaries", space="team", classification=Level.RESTRICTED)

    withheld = org_admin.console().get("/console/context/").context["withheld"]

    assert {each.revision.title: why for each, why in withheld} == {
        "Mine": "the token leaves out the space personal",
        "Salaries": "the note is restricted, and the token is cleared for internal",
    }
    assert owner.console().get("/console/context/").context["withheld"] == []


@pytest.mark.parametrize(
    ("space", "words"), [("team", "Your agents can"), ("personal", "an app never reads your")]
)
def test_an_app_reaches_project_notes_only(owner, team, shop, space, words):
    page = OpenForm(owner.console(), "/console/notes/new/").send(body="Zebra facts.", space=space)

    assert words in said(page)
    assert len(shop.serving("ada").recall(query="zebra facts")["results"]) == (space == "team")


def test_an_end_users_note_reaches_only_their_apps_agents(owner, agent, shop):
    public = owner.agent(app_name="shop", clearance=Level.PUBLIC)
    owner.agent(app_name="forum")
    shop.serving("ada").create_note(body="Likes tea.")
    address = reverse("admin:note_new", args=[end_user_of(shop, "ada").id])

    page = OpenForm(owner.console(), address).send(body="Zebra facts.")

    assert "1 of the app’s 2 agents can recall it now. For the rest, the note is" in said(page)
    found = [each.serving("ada").recall(query="zebra facts")["results"] for each in (shop, public)]
    assert list(map(len, found)) == [1, 0]
