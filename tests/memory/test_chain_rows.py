"""Each action leaves one row, and the row holds none of a user's words."""

import hashlib
import json

import pytest
from django.core.management import call_command
from django.db import transaction

from audit import chain
from audit.models import Entry
from memory import events
from tests.support.replies import write


def test_each_action_commits_one_text_free_row(agent, acme):
    labels = dict.fromkeys(("title", "category", "tags", "subject", "thread"), "marker")
    filters = {"category": "marker", "tags": "marker"}
    start = Entry.objects.count()

    note = write(agent, "marker", idempotency_key="marker", **labels)
    agent.create_notes(notes=[{"body": "marker"}] * 3)
    agent.remember_about_user(fact="marker")
    agent.edit_note(note_id=note, operation="append", content="marker")
    agent.search(query="marker", **filters)
    agent.recall(query="marker", **filters)
    agent.get_note(note_id=note)
    agent.refused("get_note", title="no marker")
    agent.list_notes(**filters)
    agent.whoami()
    agent.delete_note(note_id=note)

    entries = list(Entry.objects.order_by("seq"))
    assert [entry.event for entry in entries[start:]] == [
        *["note.created"] * 3,
        "note.edited",
        "read.search",
        "read.recall",
        *["read.note"] * 2,
        "read.list",
        "note.trashed",
    ]
    previous = "0" * 64
    for seq, entry in enumerate(entries):
        assert "marker" not in entry.row
        assert (entry.content["seq"], entry.content["prev"]) == (seq, previous)
        assert entry.row == json.dumps(entry.content, sort_keys=True, separators=(",", ":"))
        previous = hashlib.sha256(b"\0" + entry.row.encode()).hexdigest()


def test_a_recall_is_filed_under_its_id(agent, owner):
    note = write(agent, "Backups run nightly")

    reply = agent.recall(query="backups", top_k=3, max_age_days=7)

    row = Entry.objects.get(ref=reply["recall_id"]).content
    assert row["actor"] == {
        "kind": "agent",
        "agent": "assistant",
        "token_id": str(agent.token.id),
        "user_id": str(owner.user.id),
    }
    data = row["data"]
    assert (data["ranker"], data["count"], data["evidence"]) == ("local", 1, "found")
    assert (data["settings"]["top_k"], data["settings"]["max_age_days"]) == (3, 7)
    score = round(reply["results"][0]["score"] * 1e6)
    assert data["results"] == [{"note_id": note, "revision": 1, "score": score}]


def test_rows_appended_together_link_like_any_others(owner, outsider):
    def happening(person, number):
        return chain.Happening(events.SEARCHED, person.actor, {"n": number}, None)

    for numbers in [[0, 1, 2], [], [3], [4, 5]]:
        with transaction.atomic():
            chain.append_all([happening(owner, number) for number in numbers])
    with pytest.raises(ValueError, match="one organization"), transaction.atomic():
        chain.append_all([happening(owner, 6), happening(outsider, 7)])

    appended = Entry.objects.filter(event="read.search").order_by("seq")
    assert [entry.content["data"]["n"] for entry in appended] == list(range(6))
    call_command("verify_chain")


def test_a_row_refuses_floats(owner):
    with pytest.raises(TypeError, match="no floats"), transaction.atomic():
        chain.append(events.SEARCHED, actor=owner.actor, data={"results": [{"score": 0.5}]})
