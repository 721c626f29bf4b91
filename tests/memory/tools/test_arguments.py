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


def test_empty_filters_are_not_given(agent):
    note = write(agent, "Retry three times.", title="Retry policy")

    reply = agent.recall(query="retry policy", space="", category="", tags=[], as_of="")

    assert ids(reply) == [note]


@pytest.mark.parametrize("blank", ["", " "])
def test_every_tool_takes_a_blank_for_each_optional_argument(agent, team, blank):
    def blanks(tool):
        # A space is text in these two.
        fields = TOOLS[tool].arguments().fields
        return {name: "" if name in ("content", "find") else blank for name in fields}

    def call(tool, **given):
        called.add(tool)
        return agent.call(tool, **blanks(tool) | given)

    called = set()
    note = call("create_note", body="Backups run nightly")["note_id"]
    call("create_notes", notes=[blanks("create_note") | {"body": "Logs are kept a week"}])
    mine = call("remember_about_user", fact="I like tea.")["note_id"]
    call("remember_about_project", fact="We ship on Tuesdays.", space="team")
    recalled = call("recall", query="backups")

    assert ids(recalled) == ids(call("search", query="backups")) == [note]
    assert call("get_note", title="Backups run nightly") == agent.get_note(note_id=note)
    assert call("get_note", note_id=mine)["subject"] == "owner"
    assert len(call("list_notes")["notes"]) == 4
    assert call("load_context")["notes"] == []
    assert call("explain_recall", recall_id=recalled["recall_id"])["note"] is None
    assert call("edit_note", note_id=note)["revision"] == 1
    assert call("edit_note", note_id=note, operation="append", content="At 2.")["cleared"] == []
    for name in TOOLS.keys() - called:
        assert all(field.required for field in TOOLS[name].arguments().fields.values()), name


def test_a_fact_said_again_with_fillers_keeps_its_labels(agent):
    note = agent.remember_about_user(fact="I like tea.", category="food")["note_id"]

    again = agent.remember_about_user(fact="I like tea.", category="", subject="", tags="")

    assert (again["note_id"], agent.get_note(note_id=note)["category"]) == (note, "food")


def test_an_edit_names_what_its_empty_values_cleared(agent):
    labels = {"tags": ["ops"], "subject": "Mira", "expires_at": "2030-01-01"}
    note = write(agent, "Retry three times.", title="Retry policy", **labels)
    fillers = {"title": "", "tags": [], "subject": "", "expires_at": ""}

    reply = agent.edit_note(note_id=note, operation="append", content="Then page.", **fillers)

    assert reply["cleared"] == list(fillers)
    assert "title, tags, subject, expires_at" in reply["warnings"][0]
    assert "revision 1" in reply["warnings"][0]
    after = agent.get_note(note_id=note)
    assert [after[name] for name in fillers] == ["Retry three times.", [], "", None]


def test_only_what_had_a_value_is_named_as_cleared_and_a_retry_names_it_again(agent):
    old = write(agent, "Backups run weekly")
    note = write(agent, "Backups run nightly", category="ops", thread="t", supersedes=[old])
    edit = {"note_id": note, "title": "", "tags": "", "category": "", "supersedes": []}
    edit |= {"operation": "replace", "content": "Backups run hourly", "occurred_at": ""}

    first, retried = (agent.edit_note(**edit, idempotency_key="k") for _ in range(2))
    repeated = agent.edit_note(**edit)

    assert first == retried
    assert first["cleared"] == ["category", "supersedes"]
    assert (repeated["revision"], repeated["cleared"], repeated["warnings"]) == (2, [], [])
    after = agent.get_note(note_id=note)
    assert (after["category"], after["supersedes"], after["thread"]) == ("", [], "t")


def test_empty_content_still_removes_text(agent):
    note = write(agent, "Backups never run")

    agent.edit_note(note_id=note, operation="find_replace", find=" never", content="", section="")

    assert agent.get_note(note_id=note)["body"] == "Backups run"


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
        ("remember_about_project", {"fact": "x", "space": ""}, "space", "blank"),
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
