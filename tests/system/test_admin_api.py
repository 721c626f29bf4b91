import pytest
from playwright.sync_api import expect

from tests.support.browser import screenshot
from tests.support.managers import Manager


@pytest.mark.any_database
def test_an_admin_makes_a_key_sees_it_once_and_revokes_it(browse, org_admin):
    page = browse(org_admin)
    page.get_by_role("link", name="Admin keys").click()
    screenshot(page, "admin-keys-empty")
    page.get_by_role("link", name="Make your first key").click()
    page.get_by_label("Name").fill("SIEM")
    page.get_by_label("Expires").select_option("90")
    screenshot(page, "admin-key-new")
    page.get_by_role("button", name="Create key").click()

    manager = Manager(page.locator("pre").first.inner_text().strip())
    screenshot(page, "admin-key-created")
    assert manager.get("chain")["results"][-1]["event"] == "admin_key.created"
    assert manager.refused("POST", "spaces", slug="ops").status == 403

    page.reload()
    expect(page.get_by_role("heading", name="Admin keys")).to_be_visible()
    assert manager.secret not in page.content()
    screenshot(page, "admin-keys")
    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()

    expect(page.get_by_text("Revoked the key “SIEM”.")).to_be_visible()
    assert manager.refused("GET", "chain").status == 401
