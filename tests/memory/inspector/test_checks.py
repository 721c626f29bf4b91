import json
import uuid
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from audit.models import Entry
from audit.models.retrieval import Capture, Line
from audit.retrieval.retention import set_retention
from heartwood.classification import Level
from memory.inspector import checks
from memory.models import Explanation, Grant, NeededNote, RecallCheck, Token
from memory.notes.changes import Change, edit_note
from tests.memory.inspector.notes import LOOK_ALIKE, QUESTION, RIGHT, write

SAVE = "/console/inspector/save/"


def save(person, needed, **fields):
    response = person.console().post(SAVE, {"query": QUESTION, "needed": needed} | fields)
    assert (response.status_code, response["Location"]) == (302, "/console/checks/")
    return RecallCheck.objects.latest("ran_at")


def state(check):
    check.refresh_from_db()
    return check.state


def check_recall(*arguments):
    out = StringIO()
    call_command("check_recall", *arguments, stdout=out)
    return out.getvalue()


def test_a_check_passes_on_a_copy_of_its_note(owner, agent, run_background):
    check = save(owner, [write(agent, RIGHT)], asker=agent.token.id)

    newer = write(agent, RIGHT)
    run_background()

    assert [each["note_id"] for each in agent.recall(query=QUESTION)["results"]] == [newer]
    assert state(check) == "passing"
    page = owner.console().get(f"/console/inspector/checks/{check.id}/").text
    assert "Every needed note reached the context" in page


def test_a_check_follows_the_notes_and_shows_its_cause_at_home(
    owner, teammate, agent, run_background
):
    right = write(agent, RIGHT, title="Retry policy")
    check = save(owner, [right], asker=agent.token.id, kind="semantic")
    assert check.state == "passing"

    agent.edit_note(note_id=right, kind="episodic")
    reads = Entry.objects.filter(event__startswith="read.").count()
    run_background()

    assert state(check) == "failing"
    assert Entry.objects.filter(event__startswith="read.").count() == reads
    assert Capture.objects.count() == Line.objects.count() == 0
    assert "“Retry policy”: kind episodic filtered" in owner.console().get("/console/").text
    assert "kind episodic filtered" in owner.console().get("/console/checks/").text
    for path in ("/console/", "/console/checks/"):
        assert "payments" not in teammate.console().get(path).text

    agent.edit_note(note_id=right, kind="semantic")
    run_background()
    assert state(check) == "passing"
    assert "recall check fails" not in owner.console().get("/console/").text


def test_it_runs_again_only_after_a_change_or_an_hour(owner, agent, run_background, monkeypatch):
    check = save(owner, [write(agent, RIGHT, age=30)], max_age_days=30)
    run_background()
    assert RecallCheck.objects.get().ran_at == check.ran_at

    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    run_background()

    assert (state(check), check.needs.get().reason) == ("failing", "age")


def test_an_offered_age_says_when_it_ends_and_another_offer_lasts(owner, agent, monkeypatch):
    asked = {"query": QUESTION, "needed": write(agent, RIGHT, age=40), "max_age_days": 30}
    (card,) = owner.console().post("/console/inspector/", asked).context["run"]["to_fix"]
    brief, lasting = (
        save(owner, asked["needed"], **json.loads(values))
        for values in (card.fix_values, card.lasting_values)
    )
    assert owner.console().get("/console/checks/").text.count("It will fail") == 1

    def states_at(moment):
        monkeypatch.setattr(timezone, "now", lambda: moment)
        list(checks.run_checks(RecallCheck.objects.all()))
        return state(brief), state(lasting)

    assert states_at(card.row.fix_ends - timedelta(seconds=1)) == ("passing", "passing")
    assert states_at(card.row.fix_ends) == ("failing", "passing")


def test_a_confirmed_fact_still_passes_and_a_changed_one_fails(
    owner, agent, team, run_background, monkeypatch
):
    def remember(fact, **labels):
        later = timezone.now() + timedelta(days=2)
        monkeypatch.setattr(timezone, "now", lambda: later)
        return agent.remember_about_project(space="team", fact=fact, **labels)["note_id"]

    first = remember(RIGHT)
    check = save(owner, [first], max_age_days=3)
    then = save(owner, [first], as_of=timezone.now().isoformat())
    second, third = remember(RIGHT), remember(RIGHT)
    run_background()

    assert len({first, second, third}) == 3
    assert (state(check), state(then)) == ("passing", "passing")
    opened = owner.console().get(f"/console/inspector/checks/{check.id}/")
    assert "Every needed note reached the context" in opened.text

    remember(RIGHT.replace("3", "4"), supersedes=[third])
    run_background()
    assert (state(check), check.needs.get().reason) == ("failing", "superseded")


def test_it_stops_with_its_token(owner, agent, run_background):
    check = save(owner, [write(agent, RIGHT, age=40)], asker=agent.token.id, max_age_days=30)
    Token.objects.update(revoked_at=timezone.now())
    run_background()

    assert state(check) == "stopped"
    assert "0 failing, 0 passing, 1 stopped" in check_recall()
    with pytest.raises(CommandError, match="1 stopped"):
        check_recall("--strict")
    home = owner.console().get("/console/").text
    assert "1 recall check stopped running" in home
    assert "All clear" not in home
    assert "1 check could not run" in owner.console().post("/console/checks/run/", follow=True).text


@pytest.mark.parametrize("loss", ["grant", "classification"])
def test_a_needed_note_that_is_closed_off_fails_it_without_being_named(
    owner, agent, org_admin, team, run_background, loss
):
    note_id = write(agent, RIGHT, title="Zebra", space="team")
    check = save(owner, [note_id], space="team")
    if loss == "grant":
        Grant.objects.filter(space=team, membership=owner.membership).delete()
    else:
        change = Change(labels={"classification": Level.RESTRICTED})
        edit_note(access=org_admin.access, note_id=uuid.UUID(note_id), change=change)
    run_background()

    assert state(check) == "failing"
    assert "no longer available" in owner.console().get("/console/").text
    for path in ("", "checks/", f"inspector/checks/{check.id}/"):
        page = owner.console().get(f"/console/{path}")
        assert page.status_code == 200
        assert not any(text in page.text for text in ("Zebra", note_id))


def test_saving_replaces_and_only_the_owner_may_touch_it(owner, org_admin, agent):
    right, other = write(agent, RIGHT, tags=["a,b", "c"]), write(agent, LOOK_ALIKE)
    check = save(owner, [other], tags='["a,b", "c"]')
    assert check.state == "failing"
    assert save(owner, [other], tags='["a,b", "c"]').id == check.id
    seen = checks.definition_of(check)
    assert save(owner, [right], top_k=1, check=check.id, seen=seen).id == check.id
    assert state(check) == "passing"
    assert RecallCheck.objects.count() == NeededNote.objects.count() == 1

    admin, delete = org_admin.console(), f"/console/checks/{check.id}/delete/"
    assert admin.get(f"/console/inspector/checks/{check.id}/").status_code == 404
    assert admin.post(delete).status_code == 404
    assert save(org_admin, [write(org_admin.agent(), RIGHT)], check=check.id).id != check.id

    assert "Ran 1 check: 0" in owner.console().post("/console/checks/run/", follow=True).text
    owner.console().post(delete)
    assert not RecallCheck.objects.filter(id=check.id).exists()
    assert not Entry.objects.filter(row__contains="payments").exists()


def test_a_check_with_other_needed_notes_is_another_check(owner, agent):
    right, other = write(agent, RIGHT), write(agent, LOOK_ALIKE)
    first = save(owner, [right])

    save(owner, [other])
    save(owner, [right, other], check=first.id, as_new=1)

    assert RecallCheck.objects.count() == 3
    assert str(first.needs.get().note_id) == right


def test_a_check_needs_a_question_and_a_note(owner, agent, teammate):
    mine, foreign = write(agent, RIGHT), write(teammate.agent(), RIGHT)

    for fields in (
        {"query": QUESTION},
        {"query": QUESTION, "needed": foreign},
        {"query": " ", "needed": mine},
        {"query": QUESTION, "needed": mine, "top_k": "0"},
    ):
        assert owner.console().post(SAVE, fields).status_code == 400
    assert not RecallCheck.objects.exists()


def test_a_run_that_ends_late_restores_nothing(owner, agent, monkeypatch):
    save(owner, [write(agent, RIGHT)])
    examine = checks.examine

    def examine_while_it_is_erased(**arguments):
        RecallCheck.objects.all().delete()
        return examine(**arguments)

    monkeypatch.setattr(checks, "examine", examine_while_it_is_erased)

    assert len(list(checks.run_checks(RecallCheck.objects.all()))) == 1
    assert RecallCheck.objects.count() == NeededNote.objects.count() == 0


def test_the_command_covers_one_organization_or_all(owner, agent, outsider):
    assert "no recall checks" in check_recall()
    save(owner, [write(agent, RIGHT)])
    save(outsider, [write(outsider.agent(), RIGHT, age=40)], max_age_days=30)

    assert "0 failing, 1 passing" in check_recall("--org", "acme")
    with pytest.raises(CommandError, match="1 failing, 1 passing"):
        check_recall()
    with pytest.raises(CommandError, match="no organization 'nobody'"):
        check_recall("--org", "nobody")


def test_explanations_follow_the_retention_of_lines(agent, org_admin, outsider, run_background):
    foreign = outsider.agent()
    old, other = agent.recall(query=QUESTION), foreign.recall(query=QUESTION)
    Explanation.objects.update(created_at=timezone.now() - timedelta(days=8))
    new = agent.recall(query=QUESTION)
    set_retention(actor=org_admin.actor, days=7)
    run_background()

    assert not agent.explain_recall(recall_id=old["recall_id"])["complete"]
    assert agent.explain_recall(recall_id=new["recall_id"])["complete"]
    assert foreign.explain_recall(recall_id=other["recall_id"])["complete"]
