"""The chain's pages in a real browser."""

import pytest
from playwright.sync_api import expect

from audit.chain import verification_runs
from audit.tasks import sign_checkpoints
from tests.audit.chain.chains import entries
from tests.support.browser import screenshot


@pytest.mark.any_database
def test_an_admin_browses_and_verifies_in_a_browser(browse, acme, org_admin, owner, monkeypatch):
    agent = owner.agent("<b>assistant</b>")
    agent.create_note(body="Deploys are frozen on Fridays.")
    recall_id = agent.recall(query="When are deploys frozen?")["recall_id"]
    page = browse(org_admin, "/console/chain/checkpoint/")
    page.get_by_role("button", name="Sign now").click()
    expect(page.get_by_text("Signed checkpoint")).to_be_visible()
    screenshot(page, "chain-checkpoint")

    monkeypatch.setattr(verification_runs, "ROWS_VERIFIED_AT_ONCE", 0)
    page.goto("/console/chain/")
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    screenshot(page, "chain-waiting")
    verification_runs.run_requested()
    expect(page.get_by_text("6 rows and the notes were intact")).to_be_visible()
    screenshot(page, "chain")

    page.get_by_role("searchbox").fill(recall_id)
    page.get_by_role("button", name="Find").click()
    expect(page.locator("#rows .item")).to_have_count(1)
    page.get_by_text("<b>assistant</b> (for owner) recalled").click()
    expect(page.get_by_text("An inclusion proof ties this row")).to_be_visible()
    screenshot(page, "chain-row")

    monkeypatch.setattr(verification_runs, "ROWS_VERIFIED_AT_ONCE", 100)
    entries(acme).filter(seq=5).update(row="{}")
    sign_checkpoints.drain()
    page.goto("/console/chain/")
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_text("Row 5 does not have its stored hash")).to_be_visible()
    screenshot(page, "chain-failed")
