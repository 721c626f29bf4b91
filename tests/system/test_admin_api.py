import sys
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from audit.models import Log
from memory.models import EndUser
from tests.memory.erasure.leftovers import MARKER, tables_holding
from tests.support.agents import http_client
from tests.support.browser import screenshot
from tests.support.installation import ROOT, Server
from tests.support.managers import Manager
from tests.support.replies import write

ODD_IDS = [
    f"{MARKER}@example.com",
    f"/{MARKER}//a b/",
    f"{MARKER}%2F?x=1#y&+",
    MARKER.ljust(200, "~"),
]


def plain_uvicorn(live):
    """Unlike `serve`, it has an access log by default."""
    command = [sys.executable, "-m", "uvicorn", "heartwood.asgi:application"]
    server = Server(command, live.log_dir / "uvicorn.log", env=live.environ(), cwd=ROOT)
    live.processes.append(server.start())
    return server


@pytest.mark.any_database
@pytest.mark.parametrize(
    "start", [lambda live: live.serve(), plain_uvicorn], ids=["serve", "plain"]
)
def test_an_end_users_id_reaches_no_log_whatever_the_reply(live, org_admin, shop, start):
    for name in ODD_IDS:
        write(shop.serving(name), "A fact.")
    server, headers = start(live), org_admin.admin_key().headers
    http = http_client(f"{server.url}/api/v1/admin/apps/shop/end-users/", headers=headers)
    first, *others = (quote(name, safe="") for name in ODD_IDS)

    assert [http.get(each).json()["id"] for each in (first, *others)] == ODD_IDS
    assert http.delete(first, headers={"Authorization": "Bearer unknown"}).status_code == 401
    assert http.delete(f"{first}?{MARKER}").status_code == 400
    assert http.post(first).status_code == 405
    assert http.delete(f"{server.url}/mistyped/{first}").status_code == 404

    EndUser.objects.update(erased_writes=0)  # Not a list, so the erasure crashes.
    assert http.delete(first).status_code == 500
    EndUser.objects.update(erased_writes=[])
    size = Log.objects.get().size
    Log.objects.update(size=0)  # The next row's number is taken, so the database refuses it.
    assert http.delete(first).status_code == 503
    Log.objects.update(size=size)

    assert [http.delete(each).json()["counts"]["notes"] for each in (first, *others)] == [1] * 4
    assert http.delete(first).status_code == 404
    server.stop()
    route = "/api/v1/admin/apps/<str:app>/end-users/<path:end_user>"
    assert f"Internal Server Error: {route}\nTraceback" in server.output
    assert f"Service Unavailable: {route}" in server.output
    assert MARKER not in server.output
    assert tables_holding(MARKER) == set()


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

    expect(page).to_have_url("/console/admin-keys/")
    page.reload()
    expect(page.get_by_role("heading", name="Admin keys")).to_be_visible()
    assert manager.secret not in page.content()
    screenshot(page, "admin-keys")
    page.get_by_role("link", name="Activity").click()
    expect(page.get_by_text("org-admin created an admin key")).to_be_visible()
    page.go_back()
    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()

    expect(page.get_by_text("Revoked the key “SIEM”.")).to_be_visible()
    assert manager.refused("GET", "chain").status == 401
