"""The Conflicts page."""

from uuid import UUID

import pytest
from django.urls import reverse

from heartwood.classification import Level
from heartwood.errors import Forbidden
from memory.accounts.spaces import set_grant
from memory.authentication import access_for_token
from memory.models import KeptPair, NoteClass, Scope
from memory.notes import conflicts
from memory.notes.changes import Change, edit_note
from memory.notes.drafts import Draft, create_notes
from memory.notes.settling import Keep, settle_conflict
from tests.audit.chain.chains import run
from tests.memory.conflicts.facts import FIFTEEN, SIXTEEN, WHICH, outdated, remember
from tests.support.forms import OpenForm
from tests.support.pages import words
from tests.support.replies import days_ago, ids
from tests.support.work import queries_of

PAGE = "/console/conflicts/"
NONE = "No conflict was found"


@pytest.fixture
def pair(agent, teammate, team):
    older = remember(agent, FIFTEEN, space="team", occurred_at=days_ago(9))
    return older, remember(teammate.agent("coder"), SIXTEEN, space="team", occurred_at=days_ago(3))


def form_for(person, pair, route="conflict_settle"):
    return OpenForm(person.console(), PAGE, reverse(f"admin:{route}", args=pair))


def page_of(person, query=""):
    return words(person.console().get(PAGE + query))


def test_the_page_lists_contradictions_and_duplicates_and_changes_nothing(owner, agent, pair, rows):
    twins = [remember(agent, each) for each in ("The user likes tea.", "The user likes tea")]
    remember(agent, "Lunch is at noon.", space="team")

    page = page_of(owner)

    for text in ("2 pairs", FIFTEEN, "coder for teammate", "Likely conflict", "Duplicate"):
        assert text in page
    assert "Lunch" not in page
    assert set(ids(rows("read.conflicts")[0]["data"])) == {*pair, *twins}
    assert "tea." not in page_of(owner, "?space=team")
    assert set(ids(agent.recall(query=WHICH))) == set(pair)


@pytest.mark.parametrize(("keep", "kept"), [("older", [0]), ("newer", [1]), ("both", [0, 1])])
def test_one_click_settles_it_for_everyone(owner, teammate, agent, pair, keep, kept):
    theirs = form_for(teammate, pair)

    assert NONE in words(form_for(owner, pair).send(keep=keep))

    for other in ("older", "newer", "both"):
        assert "settled meanwhile" in words(theirs.send(keep=other))
    reply = agent.recall(query=WHICH)
    assert (set(ids(reply)), outdated(reply)) == ({pair[n] for n in kept}, {})
    assert set(ids(agent.recall(query=WHICH, include_superseded=True))) == set(pair)
    run("verify_chain")


@pytest.mark.any_database
def test_the_fact_that_is_kept_takes_over_the_others_protection(owner, agent, pair):
    edit_note(access=owner.access, note_id=UUID(pair[0]), change=Change(labels={"protected": True}))

    form_for(owner, pair).send(keep="newer")

    assert agent.delete_note(note_id=pair[1])["status"] == "pending"


def test_keeping_both_lasts_while_the_words_do(owner, agent, pair):
    form_for(owner, pair).send(keep="both")
    assert "Likely conflict" in words(form_for(owner, pair, "conflict_reopen").send())
    form_for(owner, pair).send(keep="both")

    agent.edit_note(note_id=pair[0], tags=["orders"])
    confirmed = remember(agent, FIFTEEN, space="team")
    assert confirmed not in pair
    assert NONE in page_of(owner)
    assert not outdated(agent.recall(query=WHICH))

    agent.edit_note(note_id=confirmed, operation="replace", content=FIFTEEN.replace("15", "17"))
    assert "Likely conflict" in page_of(owner)
    assert outdated(agent.recall(query=WHICH)) == {pair[1]: confirmed}


def test_a_choice_is_erased_with_either_note(owner, pair):
    form_for(owner, pair).send(keep="both")
    assert KeptPair.objects.exists()

    run("erase", "--org", "acme", "--note", pair[1], "--yes")

    assert not KeptPair.objects.exists()
    assert "PostgreSQL" not in page_of(owner)


@pytest.mark.any_database
def test_only_a_person_who_may_write_and_read_both_chooses(
    owner, teammate, org_admin, outsider, team, agent, pair
):
    form, mine = form_for(teammate, pair), remember(agent, SIXTEEN)
    set_grant(actor=org_admin.actor, space=team, membership=teammate.membership, scope=Scope.READ)
    assert form.send(keep="newer").status_code == 403
    assert "You may only read this space" in page_of(teammate)
    assert outsider.console().post(form.action, form.fields | {"keep": "both"}).status_code == 404
    choice = {"older_id": UUID(pair[0]), "newer_id": UUID(pair[1]), "keep": Keep.NEWER}
    with pytest.raises(Forbidden):
        settle_conflict(access=access_for_token(agent.token), **choice)

    form = form_for(owner, pair)
    assert "Choose which" in words(form.send(keep="neither"))
    for other in (mine, pair[0]):
        form.action = reverse("admin:conflict_settle", args=[pair[0], other])
        assert "Choose two facts of one space" in words(form.send(keep="newer"))
    assert owner.console().get(f"{PAGE}?start=-1").status_code == 400
    assert outdated(agent.recall(query=WHICH, space="team")) == {pair[0]: pair[1]}


@pytest.mark.any_database
def test_a_hidden_fact_makes_no_conflict_and_retires_nothing_for_others(
    owner, org_admin, agent, pair
):
    before = form_for(owner, pair)
    org_admin.agent(clearance=Level.RESTRICTED).edit_note(
        note_id=pair[1], classification="restricted"
    )

    assert NONE in page_of(owner)
    assert before.send(keep="newer").status_code == 404
    assert "still get the other" in words(form_for(org_admin, pair).send(keep="newer"))
    assert ids(agent.recall(query=WHICH)) == [pair[0]]


@pytest.mark.any_database
def test_one_look_is_bounded_and_the_next_goes_further_back(
    owner, pair, run_background, monkeypatch
):
    few = len(queries_of(lambda: page_of(owner)))
    bodies = ["Lunch is at noon."] * (conflicts.FEWEST_A_LOOK + 5)
    drafts = [Draft(body=each, space="team", note_class=NoteClass.MEMORY) for each in bodies]
    create_notes(access=owner.access, drafts=drafts)
    run_background()
    monkeypatch.setattr(conflicts, "COMPARISONS", 100)

    page = page_of(owner)

    assert "Facts 1 to 50 of 57" in page
    assert 0 < page.count("Keep both") <= conflicts.CONFLICTS_SHOWN
    assert FIFTEEN not in page
    assert len(queries_of(lambda: page_of(owner))) <= few
    assert FIFTEEN in page_of(owner, "?start=50")
    assert "Back to the newest" in page_of(owner, "?start=5000")
