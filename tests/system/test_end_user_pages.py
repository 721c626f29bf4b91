"""An app's owner and an admin, in a browser."""

from playwright.sync_api import expect

from tests.support.agents import Agent
from tests.support.browser import screenshot

ADA = "ada@example.com"


def test_from_an_apps_first_token_to_an_end_users_erasure(
    browse, live_server, owner, org_admin, team, settings, capsys
):
    settings.PUBLIC_URL = live_server.url
    page = browse(owner, "/console/apps/")
    page.get_by_role("link", name="Connect your first app").click()
    page.get_by_label("App", exact=True).fill("shop")
    page.get_by_label("Agent name").fill("Support assistant")
    page.get_by_label("team").check()
    screenshot(page, "app-token")
    page.get_by_role("button", name="Create token").click()
    expect(page.get_by_text("Every end user can read the project space team.")).to_be_visible()
    screenshot(page, "app-token-created")

    exec(page.get_by_role("tabpanel").locator("pre").text_content(), {})
    assert "I am on the Pro plan." in capsys.readouterr().out
    ada = Agent(page.locator("pre").first.text_content()).serving(ADA)
    plan = ada.remember_about_user(fact="Ada is on the Free plan.")["note_id"]
    ada.create_note(title="Delivery", body="Leave parcels with the neigh\u200bbour.")

    page.get_by_role("link", name="shop", exact=True).click()
    expect(page.get_by_role("region", name="To look at")).to_contain_text(ADA)
    screenshot(page, "app")
    page.get_by_role("button", name="Allow writing").click()
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    page.get_by_label("End user’s ID").fill(ADA)
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_role("heading", name=ADA)).to_be_visible()
    screenshot(page, "end-user")
    assert ada.whoami()["writable_spaces"] == ["personal"]

    page.get_by_label("Search notes").fill("Free plan")
    page.get_by_label("Search notes").press("Enter")
    expect(page.get_by_role("link", name="Delivery")).to_be_hidden()
    page.get_by_role("link", name="Ada is on the Free plan").click()
    expect(page.get_by_role("region", name="Whose memory this is")).to_contain_text(ADA)
    screenshot(page, "end-user-note")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Text", exact=True).fill("Ada is on the Team plan.")
    page.get_by_role("button", name="Save note").click()
    page.get_by_role("link", name="Pin", exact=True).click()
    page.get_by_role("button", name="Pin to this end user’s space").click()
    expect(page.get_by_role("region", name="Preview")).to_contain_text("Team plan")
    screenshot(page, "end-user-pins")

    ada.delete_note(note_id=plan)
    theirs = page.get_by_role("navigation", name="End user")
    theirs.get_by_role("link", name="Review").click()
    page.get_by_label("Select all on this page").check()
    screenshot(page, "end-user-review")
    page.get_by_role("button", name="Reject selected").click()
    expect(page.get_by_text("Rejected 1 write.")).to_be_visible()

    page = browse(org_admin, "/console/apps/")
    screenshot(page, "apps")
    page.get_by_role("link", name="shop").click()
    page.get_by_label("End user’s ID").fill(ADA)
    screenshot(page, "app-for-admins")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("heading", name=f"Erase the end user “{ADA}”?")).to_be_visible()
    screenshot(page, "end-user-erasure")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("Erased the end user, with 2 notes")).to_be_visible()
    assert ada.list_notes(space="personal")["notes"] == []
