"""What becomes a line, and that the capture never gets in a read's way."""

import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit.models import Entry
from audit.models.retrieval import Capture, Line, Trail
from audit.retrieval.filing import file_captures
from audit.retrieval.trails import find_call
from memory.accounts.tokens import revoke_token
from memory.authentication import access_for_token
from memory.models import Kind, NoteClass, Token
from memory.recall import capture, pipeline
from memory.recall.codec import question_from
from memory.recall.question import Filters, OnMissing, Question

RETRY = "The payments database retries three times."


def test_each_read_adds_one_line_and_writes_add_none(agent, run_background):
    note_id = agent.create_note(title="Retry policy", body=RETRY)["note_id"]
    agent.edit_note(note_id=note_id, operation="append", content="Then it gives up.")
    agent.list_notes()
    found = agent.search(query="payments retries", space="personal", **{"class": "note"})
    missed = agent.recall(query="office parking")
    agent.get_note(title="Retry policy")
    agent.refused("get_note", title="Parking rules")
    run_background()
    run_background()

    lines = list(Line.objects.order_by("time"))
    assert [(each.tool, each.query, each.evidence, each.count) for each in lines] == [
        ("search", "payments retries", "found", 1),
        ("recall", "office parking", "missing", 0),
        ("get_note", "", "found", 1),
        ("get_note", "Parking rules", "missing", 0),
    ]
    assert [str(each.id) for each in lines[:2]] == [found["retrieval_id"], missed["recall_id"]]
    assert lines[0].settings == {"space": "personal", "class": "note", "top_k": 10}
    [hit] = lines[0].hits
    assert (hit["note_id"], hit["revision"], hit["note_class"]) == (note_id, 2, "note")
    assert hit["score"] == found["results"][0]["score"]
    assert not Capture.objects.exists()


def test_a_persons_reads_add_no_line(owner, run_background):
    pipeline.search(access=owner.access, question=Question(query="parking"))
    pipeline.recall(access=owner.access, question=Question(query="parking"))
    run_background()
    assert not Line.objects.exists()


def test_a_line_keeps_the_agents_name_as_it_was(owner, agent, run_background):
    agent.recall(query="parking")
    Token.objects.filter(id=agent.token.id).update(name="renamed")
    agent.recall(query="parking")
    revoke_token(actor=owner.actor, token=agent.token)
    Token.objects.all().delete()
    run_background()
    assert [line.agent_name for line in Line.objects.order_by("time")] == ["assistant", "renamed"]


def test_a_call_is_found_before_and_after_filing_by_its_owner_alone(
    owner, org_admin, agent, run_background
):
    filters = Filters(
        space="personal",
        note_class=NoteClass.MEMORY,
        kind=Kind.EPISODIC,
        category="Größe",
        tags=("a", "b"),
        max_age_days=0,
        include_superseded=True,
        as_of=agent.token.created_at,
    )
    question = Question(
        query="parking", filters=filters, top_k=3, budget_words=70, on_missing=OnMissing.CLOSEST
    )
    asker, sibling = access_for_token(agent.token), access_for_token(owner.agent().token)
    recall_id = pipeline.recall(access=asker, question=question).id
    for _ in ("waiting", "filed"):
        assert question_of(find_call(owner.actor, recall_id)) == question
        assert question_of(find_call(asker.actor, recall_id)) == question
        assert find_call(sibling.actor, recall_id) is None
        assert find_call(org_admin.actor, recall_id) is None
        run_background()


def test_the_read_pays_for_one_insert(agent):
    with CaptureQueriesContext(connection) as queries:
        agent.recall(query="parking")
    [statement] = [each["sql"] for each in queries if "audit_capture" in each["sql"]]
    assert statement.startswith("INSERT")
    assert not any("audit_line" in each["sql"] or "audit_trail" in each["sql"] for each in queries)


@pytest.mark.parametrize("fault", ["database", "code"])
def test_a_failing_capture_changes_neither_the_answer_nor_the_chain(
    agent, monkeypatch, caplog, fault
):
    agent.create_note(title="Retry policy", body=RETRY)
    expected = agent.recall(query="payments retries")
    if fault == "database":
        with connection.cursor() as cursor:
            cursor.execute("ALTER TABLE audit_capture RENAME TO audit_capture_gone")
    else:
        monkeypatch.setattr(capture, "hit_of", lambda *arguments: 1 / 0)

    reply = agent.recall(query="payments retries")
    assert reply | {"recall_id": None} == expected | {"recall_id": None}
    assert Entry.objects.filter(ref=reply["recall_id"]).exists()
    assert f"The read {reply['recall_id']} could not be added" in caplog.text
    assert agent.get_note(title="Retry policy")["body"] == RETRY


def test_a_worker_that_comes_second_writes_nothing(agent, run_background):
    agent.create_note(title="Retry policy", body=RETRY)
    agent.recall(query="payments retries")
    captures = list(Capture.objects.all())
    run_background()
    trail = Trail.objects.get()

    assert not file_captures(trail, captures, {})
    agent.recall(query="payments retries")
    trail.version -= 1
    assert not file_captures(trail, list(Capture.objects.all()), {})
    assert (Line.objects.count(), Capture.objects.count()) == (1, 1)


def test_a_capture_that_names_an_erased_note_is_not_filed(agent, run_background):
    agent.create_note(title="Retry policy", body=RETRY)
    agent.recall(query="payments retries")
    late = Capture.objects.get()
    late.hits[0]["note_id"] = str(uuid.uuid4())
    late.save()
    agent.recall(query="office parking")
    run_background()
    assert [line.query for line in Line.objects.all()] == ["office parking"]
    assert not Capture.objects.exists()


def question_of(call):
    return question_from(call.query, call.settings)
