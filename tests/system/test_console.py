"""Whole stories in real Chromium. Set SCREENSHOTS to a folder to see each page on the way."""

import pytest
from playwright.sync_api import expect

from tests.support.agents import Agent
from tests.support.browser import NARROW, screenshot
from tests.support.people import PASSWORD, Person

pytestmark = pytest.mark.any_database

RUNBOOK = """Payments retry **three times**, with a growing pause.

## When it still fails
1. Check the `payments-db` dashboard.
2. Page whoever is on call.

| Attempt | Pause |
|---|---|
| 1 | 2 s |
| 2 | 8 s |
"""


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()


def see(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def test_a_member_connects_an_agent_and_looks_after_notes(browse, owner, team):
    page = browse(permissions=["clipboard-read", "clipboard-write"])
    screenshot(page, "sign-in")
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    see(page, "First steps")
    screenshot(page, "home-new")

    page.get_by_text("Make a token for an agent").click()
    page.get_by_label("Agent name").fill("Claude Code")
    screenshot(page, "agent-new")
    click(page, "Create token")
    page.wait_for_load_state()
    page.get_by_role("button", name="Copy").first.click()
    see(page, "Copied.")
    screenshot(page, "agent-created")
    agent = Agent(page.evaluate("navigator.clipboard.readText()"))
    agent.remember_about_user(fact="I prefer short answers.", category="style")
    see(page, "Connected.")
    page.reload()
    expect(page.locator("main")).not_to_contain_text(agent.secret)
    screenshot(page, "agent")

    page.goto("/console/notes/new/")
    page.get_by_label("Title").fill("Retry policy")
    page.get_by_label("Text").fill(RUNBOOK)
    page.get_by_label("Space").select_option("team")
    page.get_by_label("Tags").fill("payments, runbook")
    screenshot(page, "note-new")
    click(page, "Preview", "tab")
    expect(page.get_by_role("heading", name="When it still fails")).to_be_visible()
    click(page, "Save note")
    see(page, "Saved.")
    screenshot(page, "note")

    follow(page, "Edit")
    page.get_by_label("Text").fill(RUNBOOK.replace("three", "five"))
    page.keyboard.press("Control+Enter")
    follow(page, "History 2")
    screenshot(page, "note-revisions")
    follow(page, "Revision 2")
    expect(page.locator("ins")).to_have_text("five")
    expect(page.locator(".changed-labels")).to_have_count(0)
    screenshot(page, "note-history")

    page.goto("/console/notes/")
    screenshot(page, "notes")
    page.keyboard.press("/")
    page.keyboard.type("how often do we try a failed payment again\n")
    expect(page.locator("#results .item")).to_have_count(1)
    assert "payment" not in page.url
    screenshot(page, "notes-search")
    page.get_by_label("Space").select_option("personal")
    see(page, "Nothing relevant")

    follow(page, "Agents")
    screenshot(page, "agents")
    follow(page, "Claude Code")
    click(page, "Revoke")
    click(page.get_by_role("dialog"), "Cancel")
    assert agent.whoami()
    click(page, "Revoke")
    screenshot(page, "confirm")
    click(page.get_by_role("dialog"), "Revoke")
    see(page, "Revoked the token")
    assert agent.refused("whoami").status == 401

    page.wait_for_load_state()
    page.get_by_label("Account").click()
    page.get_by_role("radio", name="Dark theme").check()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_label("Account").click()
    click(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_an_admin_invites_someone_who_joins_on_a_phone(browse, org_admin, outsider, team):
    Person(outsider.organization, "org-admin")
    page = browse(org_admin, "/console/members/invite/")
    page.get_by_label("Who is it for?").fill("Sam")
    screenshot(page, "invite")
    click(page, "Create link")
    link = page.locator("pre").inner_text().removeprefix("http://127.0.0.1:8000")
    screenshot(page, "invited")
    follow(page, "Done")
    screenshot(page, "members")

    phone = browse(path=link, viewport=NARROW)
    screenshot(phone, "join")
    phone.get_by_label("Password", exact=True).fill(PASSWORD)
    phone.get_by_label("Password again").fill(PASSWORD)
    click(phone, "Create account and join")
    see(phone, "Welcome to acme, sam@acme.")

    follow(page, "Spaces")
    screenshot(page, "spaces")
    follow(page, "team")
    access = page.get_by_role("group", name="Access of sam@acme")
    click(access, "Read")
    see(page, "sam@acme may read team.")
    screenshot(page, "space")

    click(phone, "Menu")
    follow(phone, "Notes")
    expect(phone.get_by_label("Space").locator("option").last).to_have_text("team")

    other_tab = page.context.new_page()
    other_tab.goto("/console/")
    other_tab.get_by_label("Switch organization").click()
    click(other_tab, "globex")
    see(other_tab, "remember in globex")
    click(access, "Write")
    see(page, "This page was opened in another organization")


def test_a_posted_search_is_paged_and_survives_back(browse, owner, agent):
    notes = [{"body": f"Walrus {number}"} for number in range(51)] + [{"body": "Otter"}]
    for note in agent.create_notes(notes=notes)["notes"]:
        agent.delete_note(note_id=note["note_id"])
    page = browse(owner, "/console/notes/trash/")

    page.get_by_role("searchbox").fill("walrus")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Otter")).to_have_count(0)
    screenshot(page, "trash")
    page.get_by_role("searchbox").fill("not sent yet")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".items .item")).to_have_count(1)
    assert "walrus" not in page.url

    page.get_by_role("link", name="Walrus 0").click()
    expect(page.get_by_role("heading", name="Walrus 0")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Trash")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_have_value("walrus")
    expect(page.locator(".items .item")).to_have_count(1)
