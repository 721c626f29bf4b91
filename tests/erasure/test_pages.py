import pytest
from playwright.sync_api import expect

from memory.models import Note
from tests.erasure.leftovers import MARKER, tables_holding
from tests.support.browser import screenshot

ERASE = "/console/erase/"


def test_an_admin_previews_without_reading_and_then_erases(org_admin, agent, team):
    private = agent.create_note(title="Private title", body="Tea.", subject=MARKER)["note_id"]
    agent.create_note(title="Shared title", body="Tea.", subject=MARKER, space="team")
    agent.search(query=f"secret question about {MARKER}")
    admin, choice = org_admin.console(), {"by": "subject", "subject": MARKER}

    preview = admin.post(ERASE, choice).text

    assert private in preview
    assert "Shared title" in preview
    assert "Private title" not in preview
    assert "secret question" not in preview
    admin.get(ERASE, choice | {"confirm": "yes"})
    assert Note.objects.count() == 2
    assert "Erased 2 notes" in admin.post(ERASE, choice | {"confirm": "yes"}, follow=True).text
    assert tables_holding(MARKER) == set()


def test_a_member_can_erase_only_their_own(owner, agent, teammate, team):
    private = agent.create_note(body="Mine.")["note_id"]
    shared = agent.create_note(body="Ours.", space="team")["note_id"]
    member = teammate.console()

    for by, value in [
        ("note", private),
        ("note", shared),
        ("note", "7"),
        ("space", "team"),
        ("user", "owner"),
        ("subject", " "),
        ("everything", "yes"),
    ]:
        assert member.post(ERASE, {"by": by, by: value, "confirm": "yes"}).status_code in (200, 400)
    assert Note.objects.count() == 2
    assert "Erase…" not in member.get(f"/console/notes/{shared}/").text

    owner.console().post(ERASE, {"by": "user", "user": "owner", "confirm": "yes"})
    assert str(Note.objects.get().id) == shared


@pytest.mark.any_database
def test_erasing_in_a_browser(browse, org_admin, agent, team):
    agent.create_note(body="Ada prefers tea.", subject="Ada")
    agent.create_note(title="Ada's <b>desk</b>", body="By the window.", subject="Ada", space="team")
    other = agent.create_note(body="Lunch is at noon.", space="team")["note_id"]
    agent.recall(query="What does Ada drink?")
    page = browse(org_admin, ERASE)
    screenshot(page, "erase")

    page.get_by_label("Subject", exact=True).fill("ada")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Ada's <b>desk</b>")).to_be_visible()
    screenshot(page, "erase-preview")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("Erased 2 notes")).to_be_visible()

    page.goto(f"/console/notes/{other}/")
    page.get_by_role("button", name="Erase…").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("Erased 1 note")).to_be_visible()
    assert not Note.objects.exists()
