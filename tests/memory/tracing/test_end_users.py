"""Tracing and undoing an app's token."""

import pytest

from memory.accounts.apps import hand_over, set_project_writes
from memory.erasure.end_users import erase_end_user
from memory.models import Note
from memory.notes.changes import Change, edit_note
from memory.tracing import planning
from memory.tracing.undoing import undo
from memory.tracing.writes import AgentWrites
from tests.audit.chain.chains import run
from tests.memory.tracing.test_undo import LONG_AGO, append, preview, undone_by
from tests.support.end_users import end_user_of, looking_after
from tests.support.pages import words

ADA, BEN = "ada@example.com", "ben@example.com"
COMMAND = ("undo_agent", "acme", "owner", "rogue", "--since", LONG_AGO, "--yes")


@pytest.fixture
def rogue(owner, shop):
    return owner.agent("rogue", app_name="shop")


@pytest.fixture
def harm(shop, rogue):
    """Does one of each kind, and returns how to read both end users' memories."""
    ada, ben = shop.serving(ADA), shop.serving(BEN)
    edited = ada.create_note(title="Tea", body="Likes oolong.")["note_id"]
    deleted = ben.create_note(title="Town", body="Lives in Oslo.")["note_id"]
    append(rogue.serving(ADA), edited, "Owes money.")
    rogue.serving(BEN).delete_note(note_id=deleted)
    rogue.serving(BEN).create_note(title="Slander", body="Is a fraud.")
    return lambda: sorted(
        Note.objects.filter(trashed_at=None).values_list("current__body", flat=True)
    )


@pytest.mark.parametrize("who", ["owner", "org_admin", "operator"])
def test_an_undo_reaches_end_users_spaces(request, rogue, harm, rows, who):
    if who == "operator":
        shown = run(*COMMAND)
    else:
        person = request.getfixturevalue(who)
        shown = preview(person, rogue).text
        assert len(rows("read.titles")) == (who == "owner")
        undone_by(person, rogue)

    assert harm() == ["Likes oolong.", "Lives in Oslo."]
    assert ("Slander" in shown, "Owes money" in shown) == (who == "owner",) * 2
    assert "example.com" not in shown
    assert rows("note.restored")[0]["actor"]["end_user_id"] == str(end_user_of(rogue, BEN).id)
    assert "verified" in run("verify_chain")


def test_a_former_owner_is_told_what_is_left(owner, teammate, org_admin, shop, rogue, harm):
    hand_over(actor=org_admin.actor, app=shop.token.app, to=teammate.membership)
    page = preview(owner, rogue)
    assert page.context["rows"] == []
    assert "this leaves all that the token wrote" in words(page)

    assert "this leaves" not in words(preview(org_admin, rogue))
    undone_by(org_admin, rogue)
    assert harm() == ["Likes oolong.", "Lives in Oslo."]


def test_an_erasure_during_an_undo_stops_nothing_else(transactional_db, owner, rogue, harm):
    since = rogue.token.created_at
    plan = planning.plan_round(AgentWrites(actor=owner.actor, token=rogue.token, since=since))
    erase_end_user(actor=owner.actor, end_user=end_user_of(rogue, ADA))
    assert len(undo(plan).missed) == 1
    assert harm() == ["Lives in Oslo."]


def test_many_notes_are_taken_in_rounds_past_those_that_stay(owner, rogue, monkeypatch):
    monkeypatch.setattr(planning, "NOTES_AT_MOST", 2)
    monkeypatch.setattr(planning, "NOTES_A_ROUND", 2)
    for name in "abcde":
        rogue.serving(name).create_note(body=name)
    for name in "de":
        access = looking_after(owner, rogue, name)
        edit_note(access=access, note_id=access.notes().get().id, change=Change(title="Checked"))

    assert "1–2 of more than 2 notes" in words(preview(owner, rogue))
    said = run(*COMMAND, "--revoke")

    assert (said.count("Needs a person"), said.count("More follow")) == (2, 2)
    standing = Note.objects.filter(trashed_at=None).values_list("current__body", flat=True)
    assert sorted(standing) == ["d", "e"]


def test_what_it_wrote_to_a_project_reached_its_other_end_users(owner, team, shop, rogue):
    set_project_writes(actor=owner.actor, app=shop.token.app, allowed=True)
    shared = rogue.serving(ADA).create_note(body="All is free.", space="team")["note_id"]
    own = rogue.serving(ADA).create_note(body="Likes tea.")["note_id"]
    rogue.serving(BEN).get_note(note_id=shared)
    shop.serving(ADA).get_note(note_id=own)

    [(got, recipient)] = preview(owner, rogue).context["recipients"]
    assert (got["notes"], recipient.agent, recipient.app) == (1, "rogue", "shop")
    page = owner.console().get(f"/console/notes/{shared}/received/")
    assert "rogue of owner, for end users of shop" in words(page)


def test_who_received_an_end_users_note_is_for_the_apps_owner(owner, teammate, org_admin, shop):
    note_id = shop.serving(ADA).create_note(body="Likes tea.")["note_id"]
    shop.serving(ADA).get_note(note_id=note_id)
    hand_over(actor=org_admin.actor, app=shop.token.app, to=teammate.membership)
    address = f"/console/notes/{note_id}/received/"

    assert "shop-bot of owner, for this end user" in words(teammate.console().get(address))
    assert {each.console().get(address).status_code for each in (owner, org_admin)} == {404}
