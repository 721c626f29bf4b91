import json
import uuid

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit.models import Entry
from heartwood.classification import Level
from memory.models import Explanation, Grant, Token
from memory.notes.changes import Change, edit_note
from memory.notes.trash import restore_note
from tests.memory.inspector.notes import LOOK_ALIKE, QUESTION, RIGHT, write, write_unrelated


def by_id(explanation):
    return {each["note_id"]: each for each in explanation["candidates"]}


def why_not(agent, reply, note_id):
    explanation = agent.explain_recall(recall_id=reply["recall_id"], note_id=note_id)
    assert by_id(explanation)[note_id] == explanation["note"]
    return explanation["note"]


def left_out_of(agent, reply, note_ids):
    """Those of the notes that were not even candidates."""
    listed = by_id(agent.explain_recall(recall_id=reply["recall_id"]))
    left_out = [each for each in note_ids if each not in listed]
    assert left_out
    return left_out


def test_it_gives_the_query_the_settings_and_each_outcome(agent):
    right = write(agent, RIGHT, age=40, category="ops", tags=["db"])
    look_alike = write(agent, LOOK_ALIKE, age=10, category="ops", tags=["db"])
    reply = agent.recall(query=QUESTION, max_age_days=30, top_k=3, category="ops", tags=["db"])

    explanation = agent.explain_recall(recall_id=reply["recall_id"])

    assert explanation["query"] == QUESTION
    assert explanation["settings"] == {
        "space": None,
        "class": None,
        "kind": None,
        "category": "ops",
        "tags": ["db"],
        "max_age_days": 30,
        "include_superseded": False,
        "as_of": None,
        "top_k": 3,
        "budget_words": 1500,
        "on_missing": "report",
        "effort": "normal",
        "timezone": "",
        "automatic": False,
    }
    dropped, returned = explanation["candidates"]
    assert (dropped["note_id"], dropped["reason"], dropped["position"]) == (right, "age", None)
    assert dropped["detail"] == reply["dropped"][0]["detail"] == "older than 30 days"
    assert (returned["note_id"], returned["reason"], returned["position"]) == (look_alike, None, 1)
    assert returned["score"] == reply["results"][0]["score"]
    assert dropped["keyword_score"] > returned["keyword_score"] > 0
    assert dropped["vector_score"] > returned["vector_score"] > 0
    assert (explanation["evidence"], explanation["judge"]) == ("filtered", None)
    assert (explanation["complete"], explanation["warnings"]) == (True, [])
    assert Entry.objects.filter(event="read.explanation", ref=reply["recall_id"]).count() == 1


def test_a_recall_stores_it_in_one_insert_without_text(agent):
    write(agent, RIGHT, category="zebra", tags=["quokka"])
    with CaptureQueriesContext(connection) as queries:
        agent.recall(query=QUESTION, category="zebra", tags=["quokka"])

    (statement,) = [each["sql"] for each in queries if "memory_explanation" in each["sql"]]
    assert statement.startswith("INSERT")
    assert not any(word in statement for word in ("payments", "zebra", "quokka"))


def test_with_the_audit_off_only_the_query_is_lacking(agent, settings):
    write(agent, RIGHT, age=40)
    write(agent, LOOK_ALIKE)
    unrelated = write_unrelated(agent)
    audited = agent.recall(query=QUESTION, max_age_days=30)
    settings.RETRIEVAL_AUDIT = False
    unaudited = agent.recall(query=QUESTION, max_age_days=30)

    whole = agent.explain_recall(recall_id=audited["recall_id"])
    lacking = agent.explain_recall(recall_id=unaudited["recall_id"])

    assert (lacking["query"], lacking["complete"]) == (None, True)
    assert (lacking["settings"], lacking["candidates"]) == (whole["settings"], whole["candidates"])
    bystander = why_not(agent, unaudited, left_out_of(agent, unaudited, unrelated)[0])
    assert (bystander["reason"], bystander["score"]) == ("irrelevant", None)


def test_a_text_filter_that_was_not_kept_is_not_guessed_at(agent, settings):
    settings.RETRIEVAL_AUDIT = False
    unrelated = write_unrelated(agent)
    reply = agent.recall(query=QUESTION, tags=["db"])

    explanation = agent.explain_recall(recall_id=reply["recall_id"], note_id=unrelated[0])

    assert (explanation["settings"]["tags"], explanation["settings"]["category"]) == (None, "")
    assert explanation["note"]["reason"] == "unknown"


def test_only_the_token_that_recalled_may_ask(agent, owner, teammate, outsider):
    recall_id = agent.recall(query=QUESTION)["recall_id"]
    absent = agent.refused("explain_recall", recall_id=str(uuid.uuid4()))

    for other in (owner.agent(), teammate.agent(), outsider.agent()):
        refusal = other.refused("explain_recall", recall_id=recall_id)
        assert (refusal.status, refusal.message) == (404, absent.message)
    assert agent.refused("explain_recall", recall_id="7").status == 400


def test_a_forbidden_note_looks_like_an_absent_one(agent, teammate):
    private = write(teammate.agent(), RIGHT)
    recall_id = agent.recall(query=QUESTION)["recall_id"]

    forbidden = agent.refused("explain_recall", recall_id=recall_id, note_id=private)
    absent = agent.refused("explain_recall", recall_id=recall_id, note_id=str(uuid.uuid4()))

    assert (forbidden.status, forbidden.message) == (404, absent.message)


@pytest.mark.parametrize("loss", ["grant", "classification", "trash"])
@pytest.mark.parametrize("chain_only", [False, True])
def test_a_note_that_may_no_longer_be_read_is_neither_named_nor_counted(
    agent, owner, org_admin, team, loss, chain_only
):
    lost = write(agent, RIGHT, space="team")
    kept = write(agent, LOOK_ALIKE)
    reply = agent.recall(query=QUESTION)
    assert [each["note_id"] for each in reply["results"]] == [lost, kept]
    if loss == "grant":
        Grant.objects.filter(space=team, membership=owner.membership).delete()
    elif loss == "trash":
        agent.delete_note(note_id=lost)
    else:
        change = Change(labels={"classification": Level.RESTRICTED})
        edit_note(access=org_admin.access, note_id=uuid.UUID(lost), change=change)
    if chain_only:
        Explanation.objects.all().delete()

    explanation = agent.explain_recall(recall_id=reply["recall_id"])

    assert [(each["note_id"], each["position"]) for each in explanation["candidates"]] == [
        (kept, 1)
    ]
    assert lost not in json.dumps(explanation)


def test_a_successor_that_may_no_longer_be_read_is_not_hinted_at(agent, org_admin, team):
    old = write(agent, "The payments database retry limit is 2 attempts", age=9, space="team")
    new = write(agent, RIGHT, title="Retry policy", supersedes=[old], space="team")
    reply = agent.recall(query=QUESTION)
    assert why_not(agent, reply, old)["detail"] == 'superseded by "Retry policy"'

    change = Change(labels={"classification": Level.RESTRICTED})
    edit_note(access=org_admin.access, note_id=uuid.UUID(new), change=change)

    assert why_not(agent, reply, old)["reason"] == "unknown"


def test_it_says_when_a_note_was_written_or_changed_afterwards(agent):
    edited = write(agent, LOOK_ALIKE)
    reply = agent.recall(query=QUESTION)
    late = write(agent, RIGHT, age=100)
    agent.edit_note(note_id=edited, operation="append", content="Or 6.")

    new, changed = why_not(agent, reply, late), why_not(agent, reply, edited)

    assert (new["written_after"], new["detail"]) == (True, "written after the recall")
    assert (changed["changed_after"], changed["written_after"]) == (True, False)
    assert (changed["revision"], changed["position"]) == (1, 1)


def test_a_note_that_was_no_candidate_is_judged_by_its_labels_at_the_time(agent):
    relabelled = write(agent, "Violins have four strings", kind="episodic")
    retired = write(agent, "The cat sleeps on the sofa", age=5)
    write(agent, "The cat sleeps in a box", title="Cat", supersedes=[retired])
    reply = agent.recall(query=QUESTION, kind="semantic")
    assert left_out_of(agent, reply, [relabelled, retired]) == [relabelled, retired]
    agent.edit_note(note_id=relabelled, kind="semantic")

    note = why_not(agent, reply, relabelled)

    assert (note["detail"], note["changed_after"]) == ("kind episodic filtered", True)
    assert why_not(agent, reply, retired)["detail"] == 'superseded by "Cat"'


def test_a_note_beyond_the_shortlist_is_told_from_an_irrelevant_one(agent, run_background):
    bodies = [{"body": f"The payments database retry limit is {n} attempts"} for n in range(24)]
    close = [each["note_id"] for each in agent.create_notes(notes=bodies)["notes"]]
    unrelated = write_unrelated(agent)
    run_background()
    reply = agent.recall(query=QUESTION, top_k=2)

    outranked = why_not(agent, reply, left_out_of(agent, reply, close)[0])
    irrelevant = why_not(agent, reply, left_out_of(agent, reply, unrelated)[0])

    assert (outranked["detail"], irrelevant["reason"]) == ("below top-2", "irrelevant")
    assert outranked["score"] > irrelevant["score"]


def test_a_note_that_the_recall_never_saw(agent, owner, org_admin, team):
    elsewhere = write(agent, RIGHT)
    trashed = write(agent, RIGHT, space="team")
    agent.delete_note(note_id=trashed)
    reply = agent.recall(query=QUESTION, space="team")
    restore_note(access=owner.access, note_id=uuid.UUID(trashed))
    assert why_not(agent, reply, elsewhere)["reason"] == "space"
    assert why_not(agent, reply, trashed)["reason"] == "trash"

    low = org_admin.agent()
    secret = write(org_admin.agent(clearance=Level.RESTRICTED), RIGHT, classification="restricted")
    reply = low.recall(query=QUESTION)
    Token.objects.filter(id=low.token.id).update(clearance=Level.RESTRICTED)
    assert why_not(low, reply, secret)["reason"] == "access"


def test_after_erasure_it_gives_what_the_chain_holds(transactional_db, agent):
    right = write(agent, RIGHT, age=40)
    look_alike = write(agent, LOOK_ALIKE)
    untouched = agent.recall(query=QUESTION, kind="episodic", space="personal")
    erased = write(agent, "The payments database retry limit is secret")
    reply = agent.recall(query=QUESTION, max_age_days=30)

    call_command("erase", "--org=acme", f"--note={erased}", "--yes")
    explanation = agent.explain_recall(recall_id=reply["recall_id"])

    assert (explanation["complete"], explanation["settings"]["max_age_days"]) == (False, 30)
    assert erased not in json.dumps(explanation)
    assert "audit chain" in explanation["warnings"][0]
    assert by_id(explanation)[right]["detail"] == "older than 30 days"
    assert by_id(explanation)[look_alike]["score"] > 0
    assert agent.explain_recall(recall_id=untouched["recall_id"])["complete"]
