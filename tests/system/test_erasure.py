"""Erasure on running servers, and in a browser."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django.db import connection
from playwright.sync_api import expect

from memory.models import Note
from tests.audit.chain.chains import run
from tests.memory.console.test_erasure import ERASE
from tests.memory.erasure.leftovers import MARKER, files_holding, tables_holding
from tests.support.browser import screenshot


def keep_busy(stop, agent):
    while not stop.is_set():
        agent.create_note(body="Lunch is at noon.", space="team")
        agent.recall(query="When is lunch?", kind="episodic")


def test_no_running_server_returns_it_and_no_file_holds_it(live, agent, teammate, team):
    servers = [live.serve(), live.serve()]
    first, second = (agent.through(server) for server in servers)
    note = {"title": MARKER, "body": f"{MARKER} " * 3000, "subject": MARKER, "space": "team"}
    note_id = first.create_note(**note)["note_id"]
    first.edit_note(note_id=note_id, operation="replace", content=f"Only {MARKER} now.")
    for caller in (first, second):
        assert caller.recall(query=MARKER)["results"][0]["note_id"] == note_id
    second.create_notes(notes=[{"body": f"{MARKER} {n}", "subject": MARKER} for n in range(50)])
    if connection.vendor == "sqlite":
        assert files_holding(MARKER, live.data_dir)

    with ThreadPoolExecutor() as pool:
        traffic = pool.submit(keep_busy, stop := Event(), teammate.agent().through(servers[0]))
        try:
            erased = live.manage("erase", "--org", "acme", "--subject", MARKER, "--yes")
        finally:
            stop.set()
        traffic.result()

    assert "Erased 51 notes" in erased.stdout
    assert files_holding(MARKER, live.data_dir) == []
    assert tables_holding(MARKER) == set()
    for server, caller in zip(servers, (first, second), strict=True):
        reply = caller.recall(query=MARKER, on_missing="closest")
        assert reply.pop("unmatched") == [MARKER]
        assert MARKER not in str(reply)
        assert MARKER not in str(caller.list_notes(include_superseded=True))
        assert caller.refused("get_note", note_id=note_id).status == 404
        assert MARKER not in server.output
    assert "verified" in run("verify_chain")


@pytest.mark.any_database
def test_erasing_in_a_browser(browse, owner, org_admin, agent, team):
    agent.create_note(body="Ada prefers tea.", subject="Ada")
    agent.create_note(title="Ada's <b>desk</b>", body="By the window.", subject="Ada", space="team")
    agent.create_note(body="I owe Ada a coffee.")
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
    page.go_back()
    expect(page.get_by_text("No notes match")).to_be_visible()
    page.go_forward()

    page.get_by_role("button", name="Ask members to look").click()
    page.locator("#confirm [value=yes]").click()
    expect(page.get_by_text("Waiting for org-admin, owner, teammate")).to_be_visible()
    screenshot(page, "mentions-admin")
    member = browse(owner)
    member.get_by_role("link", name="An admin asks you to look for “ada”").click()
    member.get_by_label("Erase: I owe Ada a coffee.").check()
    screenshot(member, "mentions-member")
    for button in ("Erase the ticked notes…", "Erase for good", "I have finished"):
        member.get_by_role("button", name=button).click()
    expect(member.get_by_text("no longer asked")).to_be_visible()

    page.goto(f"/console/notes/{other}/")
    page.get_by_role("button", name="Erase…").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("Erased 1 note")).to_be_visible()
    assert not Note.objects.exists()
