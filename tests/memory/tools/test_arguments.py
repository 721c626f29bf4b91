"""Loose arguments are understood. Bad ones get a clear error, and nothing is stored."""

import pytest

from memory.models import Note
from memory.tools.registry import TOOLS
from tests.support.replies import ids, write


def test_loose_arguments_are_understood(agent):
    for tags, stored in [("ops", ["ops"]), ("ops, db", ["ops", "db"]), ('["ops", "OPS"]', ["ops"])]:
        note = write(agent, "Backups run nightly", tags=tags, kind="Semantic", personal_data="true")
        assert agent.get_note(note_id=note.upper())["tags"] == stored

    reply = agent.search(query="backups", limit="2", tags="ops", space="Personal")
    assert len(reply["results"]) == 2


def test_null_means_not_given_and_clears_nothing(agent):
    def nulls(tool):
        return dict.fromkeys(TOOLS[tool].arguments().fields)

    labels = {"title": "T", "tags": ["a"], "category": "c", "expires_at": "2099-01-01T00:00:00Z"}
    note = agent.create_note(**nulls("create_note") | {"body": "Backups run nightly"} | labels)
    before = agent.get_note(**nulls("get_note") | {"note_id": note["note_id"]})

    agent.edit_note(**nulls("edit_note") | {"note_id": note["note_id"]})

    assert agent.get_note(note_id=note["note_id"]) == before
    assert ids(agent.recall(**nulls("recall") | {"query": "backups"})) == [note["note_id"]]
    assert len(agent.list_notes(**nulls("list_notes"))["notes"]) == 1


def test_empty_values_clear_labels(agent):
    note = write(agent, "Backups run nightly", title="T", tags=["a"], category="c")

    agent.edit_note(note_id=note, title="", tags=[], category="")

    after = agent.get_note(note_id=note)
    assert (after["title"], after["tags"], after["category"]) == ("Backups run nightly", [], "")


def test_bad_arguments_name_their_cause(agent):
    cases = [
        ("search", {"query": "x", "spaec": "team"}, "spaec", "Did you mean space?"),
        ("search", {}, "query", "required"),
        ("search", {"query": " "}, "query", "blank"),
        ("search", {"query": "x" * 4001}, "query", "4000"),
        ("search", {"query": ["x"]}, "query", "string"),
        ("search", {"query": "a\x00"}, "query", "NUL"),
        ("search", {"query": "x", "limit": 101}, "limit", "100"),
        ("search", {"query": "x", "limit": True}, "limit", "integer"),
        ("search", {"query": "x", "space": ""}, "space", "blank"),
        ("search", {"query": "x", "tags": "[oops"}, "tags", "Give a list"),
        ("recall", {"query": "x", "budget_words": 15_001}, "budget_words", "15000"),
        ("recall", {"query": "x", "max_age_days": 10**30}, "max_age_days", "less than"),
        ("recall", {"query": "x", "as_of": "01/02/2026"}, "as_of", "ISO 8601"),
        ("recall", {"query": "x", "as_of": "0001-01-01T00:00+14:00"}, "as_of", "year"),
        ("recall", {"query": "x", "kind": "factual"}, "kind", "semantic, episodic, procedural"),
        ("get_note", {"note_id": 7}, "note_id", "UUID"),
        ("get_note", {}, "note_id", "either note_id or title"),
        ("create_note", {"body": "a\x00b"}, "body", "position 1"),
        ("create_note", {"body": "\n"}, "body", "empty"),
        ("create_note", {"body": "x", "class": "memory"}, "class", "Unknown argument"),
        ("create_note", {"body": "x", "tags": ["a", {}]}, "tags[1]", "string"),
        ("create_note", {"body": "x", "title": "t" * 301}, "title", "300"),
        ("create_notes", {"notes": [{"body": "x"}, {"bdy": "y"}]}, "notes[1].bdy", "mean body?"),
        ("create_notes", {"notes": ["x"]}, "notes[0]", "JSON object"),
        ("create_notes", {"notes": []}, "notes", "at least 1"),
    ]

    for tool, arguments, field, hint in cases:
        error = agent.refused(tool, **arguments)
        assert (error.status, error.code, list(error.fields)) == (400, "invalid", [field]), (
            arguments
        )
        assert hint in error.message
    assert not Note.objects.exists()


@pytest.mark.parametrize(
    ("tool", "name"), [("create_note", "body"), ("remember_about_user", "fact")]
)
def test_a_note_over_one_mebibyte_is_too_large(agent, tool, name):
    error = agent.refused(tool, **{name: "é" * (512 * 1024) + "x"})

    assert (error.status, "1 MiB" in error.message) == (413, True)
    assert not Note.objects.exists()


def test_a_token_that_calls_too_often_is_told_to_wait(agent, owner, settings, monkeypatch):
    settings.CALLS_PER_MINUTE = 2
    monkeypatch.setattr("memory.tools.throttle._window.ends_at", 0)
    agent.whoami(), agent.whoami()

    error = agent.refused("whoami")

    assert (error.status, "Wait" in error.message) == (429, True)
    assert owner.agent().whoami()["user"] == "owner"
