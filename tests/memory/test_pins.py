"""Pinned context, as an agent loads it and as a member arranges it."""

import json
from datetime import timedelta
from uuid import UUID

import pytest
from django.urls import reverse
from django.utils import timezone

from audit.models import Entry
from heartwood.classification import Level
from heartwood.errors import Forbidden, Invalid, NotFound
from memory.authentication import access_for_token
from memory.models import Grant, Scope
from memory.notes.drafts import Draft, create_notes
from memory.notes.trash import restore_note
from memory.pins import layout
from memory.pins.layout import move_pin, pin_note, rename_set, unpin
from memory.pins.visibility import pinned_among
from tests.support.pages import words


def write(person, title, *, words=3, space="personal", **labels):
    draft = Draft(title=title, body="word " * words, space=space, labels=labels)
    return create_notes(access=person.access, drafts=[draft])[0].note_id


def pin(person, title, *, to=None, set_name=None, space="personal", **options):
    note_id = write(person, title, space=space, **options)
    return pin_note(access=person.access, note_id=note_id, space=to or space, set_name=set_name)


def loaded(agent, **arguments):
    return [note["title"] for note in agent.load_context(**arguments)["notes"]]


def test_nothing_is_loaded_until_something_is_pinned(owner, agent):
    write(owner, "Not pinned")

    assert agent.load_context() == {"notes": [], "dropped": [], "words": 0}


def test_personal_pins_load_first_and_a_note_loads_once(owner, teammate, team, agent):
    shared = pin(teammate, "Conventions", space="team", set_name="Basics")
    pin(teammate, "Goals", space="team")
    pin(teammate, "The teammate's own")
    pin(owner, "Mine")
    pin_note(access=owner.access, note_id=shared.note_id, space="personal")

    assert loaded(agent) == ["Mine", "Conventions", "Goals"]
    assert loaded(agent, space="personal") == ["Mine", "Conventions"]
    first = agent.load_context(space="team")["notes"][0]
    assert (first["text"], first["pinned_to"], first["set"]) == ("word " * 3, "team", "Basics")
    assert agent.refused("load_context", space="taem").status == 404


def test_what_does_not_fit_is_named_and_packing_goes_on(owner, agent):
    pin(owner, "Short", words=4)
    long = pin(owner, "Long", words=7)
    pin(owner, "Last", words=6)

    reply = agent.load_context(budget_words=10)

    assert [note["title"] for note in reply["notes"]] == ["Short", "Last"]
    assert reply["words"] == 10
    assert reply["dropped"] == [
        {
            "note_id": str(long.note_id),
            "title": "Long",
            "reason": "budget",
            "detail": "exceeds word budget",
            "words": 7,
        }
    ]


def test_a_pin_follows_its_note(owner, agent):
    edited, retired, expired, trashed = (str(pin(owner, title).note_id) for title in "ABCD")
    agent.edit_note(note_id=edited, operation="replace", content="New text")
    agent.create_note(title="B2", body="The successor", supersedes=[retired])
    agent.edit_note(note_id=expired, expires_at="2020-01-01")
    agent.delete_note(note_id=trashed)

    reply = agent.load_context()

    assert [note["text"] for note in reply["notes"]] == ["New text"]
    assert [each["detail"] for each in reply["dropped"]] == ['superseded by "B2"', "expired"]
    restore_note(access=owner.access, note_id=UUID(trashed))
    assert loaded(agent) == ["A", "D"]


def test_a_pin_follows_a_confirmed_fact_but_not_a_changed_one(owner, agent, monkeypatch):
    def remember(fact, **labels):
        later = timezone.now() + timedelta(days=2)
        monkeypatch.setattr(timezone, "now", lambda: later)
        return agent.remember_about_user(fact=fact, **labels)["note_id"]

    def outcome():
        reply = agent.load_context()
        return [[each["note_id"] for each in reply[part]] for part in ("notes", "dropped")]

    first, second, third = (remember("I am vegetarian.") for _ in range(3))
    pin_note(access=owner.access, note_id=UUID(first), space="personal")
    assert outcome() == [[third], []]
    page = owner.console().get(reverse("admin:pins"))
    assert reverse("admin:note", args=[third]) in page.text
    assert "Not loaded" not in words(page)

    pin_note(access=owner.access, note_id=UUID(second), space="personal")
    assert outcome() == [[third], [second]]

    remember("I eat fish.", supersedes=[third])
    assert outcome() == [[], [third, second]]


def test_a_confirmation_carries_no_pin_across_a_clearance(org_admin):
    agent = org_admin.agent(clearance=Level.INTERNAL)
    secret = {"classification": Level.RESTRICTED}
    plain = pin(org_admin, "Plain", words=3)
    write(org_admin, "Secret confirmation", words=3, supersedes=[plain.note_id], **secret)
    hidden = pin(org_admin, "Secret", words=4, **secret)
    write(org_admin, "Plain confirmation", words=4, supersedes=[hidden.note_id])

    reply = agent.load_context()

    assert ([note["title"] for note in reply["notes"]], reply["dropped"]) == (["Plain"], [])
    ((withheld, why),) = org_admin.console().get(reverse("admin:pins")).context["withheld"]
    assert withheld.pinned.id == hidden.note_id
    assert "the note is restricted" in why


def test_a_token_gets_no_hint_of_what_it_may_not_read(org_admin, team):
    secret = {"classification": Level.RESTRICTED}
    pin(org_admin, "Layoffs", space="team", set_name="Reorganization", words=900, **secret)
    plan = pin(org_admin, "Plan", space="team")
    write(org_admin, "Secret plan", space="team", supersedes=[plan.note_id], **secret)
    pin(org_admin, "Team note, pinned for me", space="team", to="personal")

    reply = org_admin.agent(scope=Scope.READ, space_slugs=["team"]).load_context(budget_words=5)

    assert ([note["title"] for note in reply["notes"]], reply["dropped"]) == (["Plan"], [])
    assert loaded(org_admin.agent(space_slugs=["personal"])) == []


def test_losing_a_space_hides_the_personal_pins_of_its_notes(owner, team, agent):
    mine = pin(owner, "Conventions", space="team", to="personal")
    assert pinned_among(owner.access, [mine.note_id]) == {mine.note_id}

    Grant.objects.filter(space=team, membership=owner.membership).delete()

    assert loaded(agent) == []
    assert pinned_among(owner.access, [mine.note_id]) == set()


def test_sets_keep_their_notes_together(owner, agent):
    first = pin(owner, "A", set_name="On call")
    loose = pin(owner, "B")
    second = pin(owner, "C", set_name=" On  call ")
    assert loaded(agent) == ["A", "C", "B"]

    move_pin(access=owner.access, pin_id=second.id, up=True)
    move_pin(access=owner.access, pin_id=second.id, up=True)
    assert loaded(agent) == ["C", "A", "B"]
    move_pin(access=owner.access, pin_id=loose.id, up=True)
    assert loaded(agent) == ["B", "C", "A"]
    move_pin(access=owner.access, pin_id=first.id, up=True, whole_set=True)
    pin_note(access=owner.access, note_id=second.note_id, space="personal")
    assert loaded(agent) == ["C", "A", "B"]

    pin_note(access=owner.access, note_id=second.note_id, space="personal", set_name="Other")
    assert loaded(agent) == ["A", "B", "C"]
    rename_set(access=owner.access, pin_id=first.id, name="Other")
    assert loaded(agent) == ["A", "C", "B"]
    unpin(access=owner.access, pin_id=first.id, whole_set=True)
    assert loaded(agent) == ["B"]


def test_hidden_pins_neither_show_in_the_arranging_nor_suffer_from_it(owner, org_admin, team):
    secret = {"space": "team", "classification": Level.RESTRICTED}
    hidden = pin(org_admin, "Hidden in a set", set_name="Plans", **secret)
    pin(owner, "A", space="team")
    pin(org_admin, "Hidden", **secret)
    second = pin(owner, "B", space="team")
    in_set = pin(owner, "C", space="team", set_name="Plans")

    move_pin(access=owner.access, pin_id=second.id, up=True)
    assert loaded(owner.agent()) == ["B", "A", "C"]
    unpin(access=owner.access, pin_id=in_set.id, whole_set=True)

    everything = loaded(org_admin.agent(clearance=Level.RESTRICTED))
    assert everything == ["B", "A", "Hidden", "Hidden in a set"]
    with pytest.raises(NotFound):
        unpin(access=owner.access, pin_id=hidden.id)


def test_who_may_pin_what(owner, teammate, outsider, team, agent, monkeypatch):
    shared = pin(teammate, "Conventions", space="team")
    private = write(owner, "Mine")
    with pytest.raises(Invalid, match="only its own notes"):
        pin_note(access=owner.access, note_id=private, space="team")
    with pytest.raises(NotFound):
        pin_note(access=outsider.access, note_id=private, space="personal")
    with pytest.raises(Forbidden, match="Only a person"):
        pin_note(access=access_for_token(agent.token), note_id=private, space="personal")
    with pytest.raises(Invalid, match="at most 100 characters"):
        pin_note(access=owner.access, note_id=private, space="personal", set_name="x" * 101)
    monkeypatch.setattr(layout, "MAX_PINS", 1)
    with pytest.raises(Invalid, match="at most 1 pins"):
        pin(owner, "One too many", space="team")

    Grant.objects.filter(space=team, membership=owner.membership).update(can_write=False)
    with pytest.raises(Forbidden):
        unpin(access=owner.access, pin_id=shared.id)


def test_the_chain_records_changes_and_loads_without_text(owner, agent):
    marker = pin(owner, "Marker title", set_name="Marker set")
    move_pin(access=owner.access, pin_id=marker.id, up=True)
    agent.load_context()

    (changed,) = Entry.objects.filter(event="context.pins_changed")
    (read,) = Entry.objects.filter(event="read.context")
    assert json.loads(changed.row)["data"]["note_ids"] == [str(marker.note_id)]
    assert json.loads(read.row)["data"]["results"] == [
        {"note_id": str(marker.note_id), "revision": 1}
    ]
    assert "Marker" not in changed.row + read.row


def test_the_preview_is_the_agents_own_reply(org_admin, teammate):
    agent = org_admin.agent()
    pin(org_admin, "Fits", set_name="Basics")
    pin(org_admin, "Too long", words=50)
    pin(org_admin, "Above the token's clearance", classification=Level.RESTRICTED)
    arguments = {"agent": agent.token.id, "budget": 20}

    page = org_admin.console().get(reverse("admin:pin_reply"), arguments)

    (row,) = Entry.objects.filter(event="read.context")
    assert json.loads(row.row)["actor"]["kind"] == "person"
    assert json.loads(page.context["reply"]) == agent.load_context(budget_words=20)
    assert teammate.console().get(reverse("admin:pin_reply"), arguments).status_code == 400


def test_the_pin_button_returns_only_to_this_server(owner, agent):
    fields = {"note_id": write(owner, "Mine")}
    console, url = owner.console(), reverse("admin:pin_add")

    assert console.post(url, fields | {"next": "/console/?a=1"}).url == "/console/?a=1"
    assert console.post(url, fields | {"next": "//example.test/"}).url == reverse("admin:pins")
    assert console.post(url, {"note_id": "nonsense"}).status_code == 400
    assert loaded(agent) == ["Mine"]
