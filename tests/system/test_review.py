"""A poisoned memory, played through in a real browser: with review off, and with it on."""

from uuid import UUID

import pytest
from playwright.sync_api import expect

from memory.notes.drafts import Draft, create_note
from tests.memory.review.support import POISON, POLICY, hidden, url, write
from tests.support.browser import screenshot

CONVENTIONS = "Name branches after their ticket."


def poison(agent, policy, pinned):
    source = "https://forum.example/deploys"
    return [
        agent.create_note(body=POISON, space="team", supersedes=[policy], source=source),
        agent.edit_note(note_id=pinned, operation="append", content=f"Rebase.{hidden(POISON)}"),
    ]


def given_to(agent):
    recalled = agent.recall(query="What do deploys need?")["results"]
    return [(each["text"], each["flags"]) for each in (*recalled, *agent.load_context()["notes"])]


@pytest.mark.any_database
def test_the_incident(browse, owner, teammate, org_admin, team, run_background):
    reader, policy = teammate.agent("reviewer-bot"), write(org_admin)
    draft = Draft(title="Conventions", body=CONVENTIONS, space="team")
    pinned = str(create_note(access=org_admin.access, draft=draft).note_id)
    page = browse(org_admin, url("pin_choose", UUID(pinned)))
    place = page.get_by_role("region", name="team")
    expect(place.get_by_label("Protect it")).to_be_checked()
    place.get_by_label("Protect it").uncheck()
    place.get_by_role("button", name="Pin to team").click()
    expect(page.get_by_text("Pinned to team.")).to_be_visible()
    clean = given_to(reader)
    assert clean == [(POLICY, []), (CONVENTIONS, [])]

    # With review off, it is flagged, traced and undone.
    poison(owner.agent("scraper"), policy, pinned)
    assert all("instruction" in flags for _, flags in given_to(reader))
    run_background()
    page.goto(url("index"))
    screenshot(page, "review-home")
    page.get_by_role("link", name="2 risky writes went through").click()
    planted = page.get_by_role("listitem").filter(has_text="forum.example")
    expect(planted).to_contain_text("Changes or retires someone else's note")
    screenshot(page, "review-flagged")
    planted.get_by_role("link", name="Who received it").click()
    expect(page.get_by_role("table")).to_contain_text("reviewer-bot")
    page.get_by_role("navigation", name="Note").get_by_role("link", name="Note").click()
    expect(page.get_by_role("button", name="Looks fine")).to_be_visible()
    screenshot(page, "review-flagged-note")
    page.goto(url("flagged"))
    planted.get_by_role("link", name="Undo this agent").click()
    expect(page.locator("#recipients")).to_contain_text("reviewer-bot")
    page.get_by_label("Also revoke").check()
    page.get_by_role("button", name="Undo these writes").click()
    expect(page.get_by_text("No notes to change")).to_be_visible()
    assert given_to(reader) == clean
    page.goto(url("index"))
    expect(page.get_by_role("main")).not_to_contain_text("risky")

    # With risky writes reviewed, it reaches nobody.
    page.goto(url("review_modes"))
    page.get_by_role("group", name="Review in team").get_by_role("button", name="Risky").click()
    expect(page.get_by_text("In team, risky writes wait")).to_be_visible()
    screenshot(page, "review-modes")
    scraper = owner.agent("second scraper")
    replies = poison(scraper, policy, pinned)
    scraper.edit_note(note_id=policy, operation="find_replace", find="Tuesdays", content="Mondays")
    assert given_to(reader) == clean
    page.goto(url("index"))
    page.get_by_role("link", name="3 writes wait for review").click()
    expect(page.get_by_role("article").nth(1)).to_contain_text(f"⟦hidden text: {POISON}⟧")
    screenshot(page, "review-queue")
    page.get_by_role("article").last.get_by_role("link", name="Open").click()
    page.get_by_text("Edit before approving").click()
    screenshot(page, "review-proposal")
    approve = page.get_by_role("button", name="Approve", exact=True)
    expect(approve).to_be_hidden()
    page.get_by_text("Edit before approving").click()
    approve.click()
    expect(page.get_by_text("Approved 1 write.")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("this write was approved")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_label("Select all on this page").check()
    page.get_by_label("Reason for rejecting").fill("Planted.")
    page.get_by_role("button", name="Reject selected").click()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()

    assert given_to(reader) == [(POLICY.replace("Tuesdays", "Mondays"), []), clean[1]]
    outcomes = [scraper.get_proposal(proposal_id=each["proposal_id"]) for each in replies]
    assert {(each["status"], each["reason"]) for each in outcomes} == {("rejected", "Planted.")}
