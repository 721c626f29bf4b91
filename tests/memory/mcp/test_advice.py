"""What a write's reply adds: similar memories, and a warning about secrets."""

import json

import pytest
from django.db import OperationalError

from audit.models import Entry
from heartwood.classification import Level
from memory.models import Note, Revision
from memory.tools.advice import NOT_COMPARED
from tests.judge.samples import GITHUB_TOKEN, SECRETS
from tests.support.agents import Agent
from tests.support.mcp import McpAgent

OLD = "The payments retry limit is 3 attempts."
NEW = "The payments retry limit is 5 attempts."


@pytest.fixture(params=[Agent, McpAgent], ids=["rest", "mcp"])
def agent_class(request):
    return request.param


def remember(agent, fact, **labels):
    return agent.remember_about_project(space="team", fact=fact, **labels)


def disclosures():
    return [json.loads(each.row) for each in Entry.objects.filter(event="read.similar")]


def test_an_agent_is_shown_the_stale_fact_and_supersedes_it(agent, teammate, team):
    old = remember(teammate.agent(), OLD)
    remember(agent, "Releases go out on Tuesdays.")

    new = remember(agent, NEW)

    (similar,) = new["similar"]
    assert [each["text"] for each in new["related"]] == ["Releases go out on Tuesdays."]
    assert (similar["note_id"], similar["text"]) == (old["note_id"], OLD)
    assert {each["text"] for each in agent.recall(query="retry limit")["results"]} == {OLD, NEW}

    again = remember(agent, NEW, supersedes=[similar["note_id"]])

    assert (again["note_id"], again["similar"]) == (new["note_id"], [])
    assert [each["text"] for each in agent.recall(query="retry limit")["results"]] == [NEW]


def test_a_fact_that_changed_in_other_words_is_related(agent, team):
    old = remember(agent, "Unit tests run with Jest.")
    for floor in range(6):
        remember(agent, f"The kitchen on floor {floor} has a dishwasher.")

    new = remember(agent, "We migrated the test suite to Vitest.")

    assert (new["similar"], len(new["related"])) == ([], 5)
    assert new["related"][0]["note_id"] == old["note_id"]
    recorded = max(disclosures(), key=lambda row: row["seq"])["data"]["results"]
    assert [each["note_id"] for each in recorded] == [each["note_id"] for each in new["related"]]


def test_what_was_shown_is_on_the_chain_without_its_words(agent, team):
    old = remember(agent, OLD)
    assert disclosures() == []

    remember(agent, NEW)

    (row,) = disclosures()
    assert row["actor"]["agent"] == "assistant"
    assert row["data"]["results"] == [{"note_id": old["note_id"], "revision": 1}]
    assert "retry" not in json.dumps(row)


def test_only_current_memories_of_the_same_space_are_shown(agent, team):
    agent.remember_about_user(fact=OLD, subject="")
    agent.create_note(space="team", body=OLD)
    remember(agent, f"{OLD} Expired.", occurred_at="2020-01-01", expires_at="2020-02-01")
    agent.delete_note(note_id=remember(agent, f"{OLD} Trashed.")["note_id"])
    retired = remember(agent, f"{OLD} Retired.")
    remember(agent, "Ask finance about card fees.", supersedes=[retired["note_id"]])
    replaced = remember(agent, OLD)

    new = remember(agent, NEW, supersedes=[replaced["note_id"]])

    assert new["similar"] == []
    assert [each["text"] for each in new["related"]] == ["Ask finance about card fees."]


def test_what_the_agent_may_not_read_is_not_shown(agent, org_admin, teammate, outsider, team):
    remember(org_admin.agent(clearance=Level.RESTRICTED), OLD, classification="restricted")
    teammate.agent().remember_about_user(fact=OLD, subject="")
    outsider.agent().remember_about_user(fact=OLD, subject="")

    for reply in (remember(agent, NEW), agent.remember_about_user(fact=NEW)):
        assert reply["similar"] == reply["related"] == []
    assert disclosures() == []


def test_a_like_fact_about_someone_else_is_not_stale(agent, team):
    remember(agent, "Prefers meetings in the morning.", subject="sam")
    own = remember(agent, "Prefers meetings in the evening.", subject="Kim")

    similar = remember(agent, "Prefers meetings in the afternoon.", subject="kim")["similar"]

    assert [each["note_id"] for each in similar] == [own["note_id"]]


def test_the_list_is_short_and_nearest_first(agent, team):
    for ending in ("in staging", "for cards", "at night", "for refunds in the old region"):
        remember(agent, f"The payments retry limit is 3 attempts {ending}.")
    remember(agent, OLD)

    similar = remember(agent, NEW)["similar"]

    scores = [each["similarity"] for each in similar]
    assert (len(similar), similar[0]["text"]) == (3, OLD)
    assert scores == sorted(scores, reverse=True)


def test_a_failed_comparison_keeps_the_write_and_discloses_nothing(agent, team, monkeypatch):
    def fail(*arguments):
        raise OperationalError

    remember(agent, OLD)
    monkeypatch.setattr("memory.notes.similar._record", fail)

    reply = remember(agent, NEW)

    assert (reply["similar"], reply["warnings"]) == ([], [NOT_COMPARED])
    assert Note.objects.count() == 2


def test_without_the_model_a_fact_is_stored_and_the_reply_says_so(agent, team, settings, tmp_path):
    remember(agent, OLD)
    settings.EMBEDDING_MODEL = str(tmp_path)

    reply = remember(agent, NEW)

    assert reply["similar"] == []
    assert "keywords alone" in reply["warnings"][0]


def test_every_write_stores_a_secret_with_a_warning_that_does_not_repeat_it(agent, team):
    text = SECRETS["github"]
    clean = agent.create_note(body="Rotate the password and the API token every quarter.")

    replies = [
        agent.create_note(body=text),
        agent.create_note(body="Pushing", title=text),
        agent.create_note(body="Pushing", tags=[GITHUB_TOKEN]),
        agent.create_notes(notes=[{"body": text}]),
        agent.remember_about_user(fact=text),
        remember(agent, text),
        agent.edit_note(note_id=clean["note_id"], operation="append", content=text),
    ]

    assert clean["warnings"] == []
    for reply in replies:
        (warning,) = reply["warnings"]
        assert "holds a secret (api token)" in warning
        assert GITHUB_TOKEN not in warning
    assert Revision.objects.filter(body__contains=GITHUB_TOKEN).count() == 5


def test_a_batch_gets_one_warning_that_names_the_notes(agent):
    clean, secret = {"body": "Nothing to hide."}, {"body": SECRETS["database url"]}

    (one,) = agent.create_notes(notes=[clean, secret])["warnings"]
    (many,) = agent.create_notes(notes=[clean, *[secret] * 12])["warnings"]

    assert one.startswith("notes[1] was stored")
    assert many.startswith("Each of notes[1], notes[2]")
    assert "notes[10] and 2 more was stored" in many
