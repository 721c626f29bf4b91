"""Tracing a bad note, undoing its agent and restoring in bulk, in a real browser."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.memory.tracing.test_undo import POISON, append, live_ids, write
from tests.support.browser import screenshot


@pytest.mark.any_database
def test_an_admin_traces_a_note_and_undoes_its_agent(browse, org_admin, owner, teammate, team):
    good, rogue = teammate.agent("Claude Code"), owner.agent("Web clipper")
    policy, runbook = write(good), write(good, "Drain the queue.", title="Restarting the workers")
    poison = write(rogue, POISON, title="Deploy <b>policy</b>", supersedes=[policy])
    append(rogue, runbook, POISON)
    append(good, runbook, "Then check the logs.")
    append(good, write(rogue, "Use the script."), "It is in the repository.")
    rogue.delete_note(note_id=write(good, "Ada is on call."))
    write(rogue, space="personal")
    good.get_note(note_id=poison)

    page = browse(org_admin, reverse("admin:note", args=[poison]))
    page.get_by_role("link", name="Received by").click()
    expect(page.get_by_role("row").last).to_contain_text("Claude Code for teammate")
    screenshot(page, "received")
    page.get_by_role("link", name="Undo its agent…").click()
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#steps .item")).to_have_count(5)
    expect(page.locator("#steps .removed")).to_have_text(POISON)
    expect(page.locator("#recipients")).to_contain_text("Claude Code")
    screenshot(page, "undo")

    page.get_by_role("button", name="Revoke").click()
    page.locator("#confirm [value=yes]").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Revoked")
    page.get_by_role("button", name="Undo these writes").click()
    expect(page.locator("#steps .item")).to_have_count(1)
    assert poison not in live_ids()

    page.goto(reverse("admin:trash"))
    page.get_by_label("Select all on this page").check()
    screenshot(page, "trash-ticked")
    page.get_by_role("button", name="Restore selected").click()
    expect(page.get_by_text("Restored 1 note from the trash.")).to_be_visible()
    assert poison in live_ids()
