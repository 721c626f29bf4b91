"""Blind spots of calls that got notes on the topic, but no answer."""

import pytest

from audit.models.retrieval import BlindSpot, Line
from tests.memory.retrieval_audit.support import AUDIT
from tests.support.documents import ITS_ANSWER, NEAR_MISS, store_documents
from tests.support.replies import write

NEAREST = "Rotating TLS certificates"


@pytest.fixture
def notes(agent, run_background):
    notes = store_documents(agent)
    for _ in range(2):
        assert agent.recall(query=NEAR_MISS)["support"] == "weak"
    run_background()
    return notes


def spot():
    return BlindSpot.objects.get()


def act(person, action, **fields):
    return person.console().post(f"{AUDIT}blind-spots/{spot().id}/{action}/", fields, follow=True)


def test_two_weak_calls_make_a_spot_that_only_an_answer_resolves(
    owner, agent, notes, run_background
):
    page = owner.console().get(AUDIT)
    assert "Notes on this topic exist, but none seems to answer" in page.text
    assert [row.note.title for row in page.context["open_spots"]] == [NEAREST]

    more = "Internal services get their TLS certificates from our own authority."
    agent.edit_note(note_id=notes[NEAREST], operation="append", content=more)
    run_background()
    assert spot().status == "open"

    answer = write(agent, ITS_ANSWER)
    run_background()
    assert (spot().status, spot().lead["note_id"]) == ("resolved", answer)


def test_the_owners_word_holds_while_agents_get_that_note(owner, agent, notes, run_background):
    assert "Answered, you said, by" in act(owner, "vouch", note=notes[NEAREST]).text
    agent.recall(query=NEAR_MISS)
    run_background()
    assert spot().status == "resolved"

    agent.delete_note(note_id=notes[NEAREST])
    agent.recall(query=NEAR_MISS)
    run_background()
    assert (spot().status, spot().vouched) == ("open", False)


def test_nobody_vouches_for_a_note_that_the_spot_no_longer_shows(owner, teammate, notes):
    assert "changed meanwhile" in act(owner, "vouch", note=notes["Requesting a namespace"]).text
    assert act(owner, "vouch", note="nonsense").status_code == 400
    assert act(teammate, "vouch", note=notes[NEAREST]).status_code == 404
    assert spot().status == "open"


def test_a_reopened_spot_stays_open_until_its_note_changes(owner, agent, notes, run_background):
    answer = write(agent, ITS_ANSWER)
    run_background()
    act(owner, "restore")
    agent.recall(query=NEAR_MISS)
    run_background()
    assert spot().status == "open"

    agent.edit_note(note_id=answer, operation="append", content="It uses the company card.")
    run_background()
    assert spot().status == "resolved"


def test_a_question_of_the_same_shape_resolves_nothing(agent, run_background):
    for _ in range(2):
        agent.recall(query="Who approves purchase orders?")
    run_background()
    write(agent, "The payments team owns it.", title="Who owns the billing service?")
    run_background()
    assert spot().status == "open"


def test_small_talk_makes_lines_but_no_spot(agent, run_background):
    for _ in range(3):
        agent.recall(query="thanks, looks good")
    run_background()
    assert (Line.objects.count(), BlindSpot.objects.count()) == (3, 0)


def test_a_stale_page_neither_dismisses_nor_rejects_what_it_did_not_show(
    owner, agent, notes, run_background
):
    write(agent, ITS_ANSWER)
    run_background()
    assert "changed meanwhile" in act(owner, "dismiss").text
    assert "changed meanwhile" in act(owner, "restore", note=notes[NEAREST]).text
    assert (spot().status, spot().rejected) == ("resolved", {})
