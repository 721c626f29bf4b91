"""Nothing that a person typed or clicked is lost, in real Chromium."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from heartwood.classification import Level
from memory.models import Note, Revision
from tests.memory.inspector.notes import QUESTION, RIGHT, write
from tests.memory.test_pins import loaded, pin
from tests.support.browser import screenshot
from tests.support.people import PASSWORD
from tests.system.test_console import click, follow, see

pytestmark = pytest.mark.any_database


def test_the_editor_keeps_its_text(browse, org_admin):
    agent = org_admin.agent("assistant", clearance=Level.RESTRICTED)
    page = browse(org_admin, "/console/notes/new/")
    text, warnings = page.get_by_label("Text", exact=True), []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.dismiss()))

    click(page, "Preview", "tab")
    click(page, "Save note")
    expect(text).to_be_focused()

    text.fill("Typed with care.")
    page.get_by_role("link", name="Cancel").click(no_wait_after=True)
    Session.objects.all().delete()
    click(page, "Save note")
    see(page, "Your sign-in has ended")
    screenshot(page, "editor-signed-out")
    with page.context.expect_page() as opened:
        click(page, "Sign in from a new tab", "link")
    opened.value.get_by_label("Username").fill("org-admin")
    opened.value.get_by_label("Password").fill(PASSWORD)
    click(opened.value, "Sign in")
    see(opened.value, "First steps")
    page.get_by_role("button", name="Save note").dblclick()
    see(page, "Your agents can recall it now.")
    note_id = str(Note.objects.get(current__body="Typed with care.").id)

    follow(page, "Edit")
    text.fill("Typed again.")
    agent.edit_note(note_id=note_id, classification="restricted", personal_data=True, tags=["hr"])
    click(page, "Save note")
    see(page, "assistant changed this note meanwhile")
    expect(page.get_by_label("Holds personal data")).to_be_checked()
    screenshot(page, "editor-overtaken")
    page.get_by_label("Classification", exact=True).select_option(label="confidential")
    click(page, "Save note")
    see(page, "Not saved yet")
    screenshot(page, "editor-lowering")
    page.get_by_label("Yes, lower the classification from restricted to confidential").check()
    click(page, "Save note")
    see(page, "Saved.")
    note = agent.get_note(note_id=note_id)
    assert note == note | {"body": "Typed again.", "classification": "confidential", "tags": ["hr"]}

    page.goto(f"/console/notes/{note_id}/revisions/1/")
    page.get_by_role("button", name="Revert to this").dblclick()
    see(page, "Revision 4 now says what revision 1 said.")
    assert Revision.objects.count() == 4
    assert warnings == ["beforeunload"]


def test_back_and_reload_keep_a_search_and_an_inspection(browse, owner, agent):
    write(agent, RIGHT, age=40, title="Retry policy")
    write(agent, "Violins have four strings")
    page = browse(owner, "/console/notes/")

    page.get_by_role("searchbox").fill("payments retries")
    page.keyboard.press("Enter")
    expect(page.locator("#results .item")).to_have_count(1)
    page.locator("#results .item").click()
    expect(page.get_by_role("heading", name="Retry policy")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("payments retries")
    page.locator("#results .item").click()

    click(page, "Test recall")
    page.wait_for_load_state()
    page.reload()
    page.get_by_label("Maximum age").fill("30")
    page.get_by_label("Question", exact=True).fill(QUESTION)
    expect(page.locator("#support")).to_have_text("0/1")
    page.reload()
    expect(page.locator("#support")).to_have_text("0/1")
    expect(page.get_by_label("Question", exact=True)).to_have_value(QUESTION)
    screenshot(page, "inspector-ageing")
    click(page, "Try maximum age 40")
    see(page, "It passes the maximum age in 23 h")
    click(page, "Try any age")
    expect(page.get_by_text("It passes the maximum age")).to_have_count(0)
    expect(page.locator("#support")).to_have_text("1/1")


def test_a_click_that_leaves_a_field_counts(browse, owner, agent):
    for title in ("First", "Second", "Third"):
        pin(owner, title, set_name="Basics")
    page = browse(owner, "/console/context/")
    preview = page.get_by_role("region", name="Preview")

    def click_slowly(name):
        page.get_by_role("button", name=name).click(delay=600)

    page.get_by_label("Word budget").fill("7")
    click(page, "Show the exact reply")
    expect(preview).to_contain_text("6 of 7 words")
    expect(preview.locator("pre")).to_contain_text('"words": 6')

    page.get_by_label("Word budget").fill("4")
    click_slowly("Unpin: First")
    expect(preview).not_to_contain_text("First")
    expect(preview).to_contain_text("3 of 4 words")

    page.get_by_label("Name of the set").fill("Start here")
    click_slowly("Move up: Third")
    expect(page.get_by_role("button", name="Move up: Third")).to_be_disabled()
    expect(preview).to_contain_text("personal / Start here")
    assert loaded(agent) == ["Third", "Second"]
