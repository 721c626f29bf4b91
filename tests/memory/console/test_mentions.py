"""What an erasure by subject leaves, and how members deal with it without an admin looking on."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memory.erasure import mentions
from memory.models import MentionReview, Note
from tests.memory.console.test_erasure import ERASE, preview_of
from tests.memory.erasure.leftovers import MARKER, tables_holding
from tests.support.forms import OpenForm

MENTIONS = f"{ERASE}mentions/"


def look_for(person, name):
    return person.console().post(MENTIONS, {"name": name})


def press(page, action, **fields):
    return OpenForm(page.client, page, action).send(**fields)


def found_on(page):
    return {str(row["listed"].note.id): row for row in page.context["rows"]}


def test_members_erase_the_mentions_that_an_admin_cannot_see(owner, agent, teammate, org_admin):
    agent.create_note(body="Labelled.", subject=MARKER)
    hidden = agent.create_note(title="Gossip", body=f"{MARKER} is leaving.")["note_id"]
    preview = preview_of(org_admin, "subject", MARKER)
    assert "personal spaces that no admin can see" in preview.page.text

    after = preview.send()
    assert found_on(after) == {}
    press(after, f"{MENTIONS}ask/")

    for person in (owner, teammate):
        console = person.console()
        (card,) = console.get("/console/").context["attention"]
        assert MARKER not in card.url
        page = console.get(card.url)
        assert list(found_on(page)) == [hidden] * (person is owner)
        if person is owner:
            page = press(press(page, ERASE, note=hidden), ERASE)
            assert found_on(page) == {}
        press(page, f"{MENTIONS}finish/")
        assert not console.get("/console/").context["attention"]

    last = look_for(org_admin, MARKER)
    assert "Waiting for org-admin<" in last.text
    press(last, f"{MENTIONS}finish/")
    assert not Note.objects.exists()
    assert tables_holding(MARKER) == set()


def test_both_sides_are_told_that_the_chain_shows_how_much_is_erased(owner, org_admin):
    assert "the chain shows how many notes each erases" in look_for(org_admin, "Dana").text
    org_admin.console().post("/console/erase/mentions/ask/", {"name": "Dana"})
    assert "the chain shows them how many notes you erase" in look_for(owner, "Dana").text


def test_looking_and_finishing_leave_the_same_rows_whatever_was_found(
    owner, agent, teammate, org_admin, rows
):
    agent.create_note(body="Ada is leaving.")
    press(look_for(org_admin, "Ada"), f"{MENTIONS}ask/")

    for person in (owner, teammate):
        press(look_for(person, "Ada"), f"{MENTIONS}finish/")

    assert [row["data"] for row in rows("mentions.finished")] == [{}, {}]
    assert {str(row["data"]) for row in rows("read.mentions")} == {"{}"}


def test_a_name_is_found_in_labels_history_and_trash_but_not_in_other_words(
    owner, agent, teammate, team
):
    def write(body, **labels):
        return agent.create_note(body=body, **labels)["note_id"]

    edited, trashed = write("Ask Zoë Al."), write("Filler. " * 500 + "Mail zoe.al@example.com")
    agent.edit_note(note_id=edited, operation="replace", content="Ask someone.")
    agent.delete_note(note_id=trashed)
    tagged, shared = write("Tea.", tags=["zoe-al"]), write("ZOE AL is on call.", space="team")
    write("Zoe also came.")
    teammate.agent().create_note(body="Zoe Al is my manager.")

    found = found_on(look_for(owner, "Zoe Al"))

    assert found.keys() == {edited, trashed, tagged, shared}
    assert found[edited]["number"] == 1
    assert "zoe.al@example.com" in found[trashed]["listed"].snippet
    assert [each for each, row in found.items() if not row["may_erase"]] == [shared]
    both = {"by": "note", "mentions_of": "Zoe Al", "note": [tagged, shared]}
    assert "that you may erase" in owner.console().post(ERASE, both).text


@pytest.mark.parametrize("limit", ["MENTIONS_A_PAGE", "CHARS_A_PAGE"])
def test_one_look_is_bounded_and_the_next_goes_on(owner, agent, monkeypatch, limit):
    written = [agent.create_note(body=f"Ada {number}")["note_id"] for number in range(3)]
    for note_id, content in zip(written, ["Ada again", "Nobody"], strict=False):
        agent.edit_note(note_id=note_id, operation="replace", content=content)
    monkeypatch.setattr(mentions, limit, 1)

    pages = [look_for(owner, "Ada")]
    while rest := pages[-1].context["rest"]:
        start = {"start_note": rest.note_id, "start_number": rest.number}
        pages.append(press(pages[-1], MENTIONS, **start))

    assert max(len(found_on(page)) for page in pages) == 1
    assert [each for page in pages for each in found_on(page)] == sorted(written)


def test_a_request_is_an_admins_to_make_and_ends_when_withdrawn_or_old(
    owner, org_admin, outsider, run_background
):
    assert owner.console().post(f"{MENTIONS}ask/", {"name": "Ada"}).status_code == 403
    for name in ("Ada", "Ada", "Ben"):
        org_admin.console().post(f"{MENTIONS}ask/", {"name": name})
    assert "2 names" in owner.console().get("/console/").text
    assert "Ben" not in outsider.console().get(MENTIONS).text

    outsider.console().post(f"{MENTIONS}withdraw/", {"name": "Ben"})
    org_admin.console().post(f"{MENTIONS}withdraw/", {"name": "Ada"})
    run_background()
    assert [each.name for each in MentionReview.objects.all()] == ["Ben", "Ben"]

    MentionReview.objects.update(asked_at=timezone.now() - timedelta(days=31))
    run_background()
    assert not MentionReview.objects.exists()


def test_erasing_a_member_offers_their_subject(owner, agent, org_admin, team):
    agent.remember_about_user(fact="I like tea.")
    agent.create_note(body="Runs the on-call rota.", subject="owner", space="team")

    offer = preview_of(org_admin, "user", "owner").send()

    assert "erase them as a subject too" in offer.text
    assert Note.objects.count() == 1
    press(press(offer, ERASE), ERASE)
    assert not Note.objects.exists()
