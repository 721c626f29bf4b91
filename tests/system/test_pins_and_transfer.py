"""Pinning, importing and exporting in a real browser."""

import zipfile

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from heartwood.classification import Level
from tests.memory.test_pins import loaded, pin, write
from tests.support.browser import screenshot
from tests.support.uploads import zipped


@pytest.mark.any_database
def test_a_member_pins_arranges_and_previews(browse, org_admin, team):
    agent = org_admin.agent("Claude Code")
    conventions = write(org_admin, "Coding <b>conventions</b>", words=420, space="team")
    write(org_admin, "Escalation contacts", words=80)
    write(org_admin, "Glossary", words=300)
    pin(org_admin, "Salary bands", words=60, classification=Level.RESTRICTED)
    old = pin(org_admin, "Retry policy, 2025", words=90)
    write(org_admin, "Retry policy", supersedes=[old.note_id])
    pin(org_admin, "Release checklist", words=700, space="team")

    page = browse(org_admin, reverse("admin:note", args=[conventions]))
    page.get_by_role("link", name="Pin", exact=True).click()
    page.get_by_role("region", name="personal").get_by_label("Set").fill("Basics")
    screenshot(page, "pin-a-note")
    page.get_by_role("button", name="Pin to personal").click()
    expect(page.get_by_role("link", name="Pinned", exact=True)).to_be_visible()

    page.goto(reverse("admin:pins"))
    page.get_by_label("Find a note by its title").fill("escal")
    expect(page.locator("#suggestions .item")).to_have_count(1)
    page.get_by_label("Set to pin it in").fill("Basics")
    page.get_by_role("button", name="Pin: Escalation contacts").click()
    expect(page.get_by_text("Pinned to personal. It is protected.")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_role("button", name="Move up: Escalation contacts").click()
    expect(page.get_by_role("button", name="Move up: Escalation contacts")).to_be_disabled()
    preview = page.get_by_role("region", name="Preview")
    page.get_by_label("Name of the set").fill("Start here")
    page.get_by_label("Name of the set").press("Enter")
    expect(preview).to_contain_text("personal / Start here")

    page.get_by_label("Word budget").fill("1000")
    page.get_by_label("Word budget").press("Enter")
    expect(preview).to_contain_text("500 of 1,000 words, in 2 notes")
    expect(preview).to_contain_text("exceeds word budget")
    expect(preview).to_contain_text("the note is restricted, and the token is cleared for internal")
    page.get_by_role("button", name="Show the exact reply").click()
    expect(preview.locator("pre")).to_contain_text('"words": 500')
    expect(preview.locator("pre")).not_to_contain_text("Salary bands")
    screenshot(page, "pins")
    assert loaded(agent, budget_words=1000) == ["Escalation contacts", "Coding <b>conventions</b>"]

    page.get_by_role("button", name="Unpin: Start here").click()
    page.locator("#confirm [value=yes]").click()
    expect(preview).to_contain_text("700 of 1,000 words, in 1 note")


@pytest.mark.any_database
def test_a_member_uploads_a_vault_and_downloads_it(browse, owner, team, tmp_path):
    vault = {
        "Vault/Ops/Größe.md": "---\naliases: [size]\n---\nDisks hold 2 TB.",
        "Vault/Retry policy.md": "Retry three times.",
        "Vault/<b>Unclear.md": "---\ndate: 01/02/2026\n---\nThe launch.",
        "Vault/FAQ.csv": "Question,Answer\nWhat is free?,Un café".encode("cp1252"),
        "Vault/Untitled.md": "",
        "Vault/diagram.png": b"\x89PNG",
        "Vault/.obsidian/workspace.md": "Not a note",
    }
    (tmp_path / "vault.zip").write_bytes(zipped(vault))
    page = browse(owner, reverse("admin:transfer"))
    screenshot(page, "transfer")

    (tmp_path / "large.txt").write_bytes(b"x" * 2**24)
    page.get_by_label("Files").set_input_files(tmp_path / "large.txt")
    assert "too large" in page.get_by_label("Files").evaluate("input => input.validationMessage")

    def preview(name, space="team"):
        page.get_by_role("link", name="Import and export").first.click()
        page.get_by_label("Files").set_input_files(tmp_path / name)
        page.get_by_label("Into the space").select_option(space)
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_role("heading", name="Preview of an import")).to_be_visible()

    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).click()

    preview("vault.zip")
    press("Cancel")
    expect(page.get_by_text("Nothing was imported")).to_be_visible()

    preview("vault.zip")
    shown = page.get_by_role("region", name="What would happen in team")
    expect(shown).to_contain_text("Vault/<b>Unclear.md")
    expect(shown).to_contain_text("Windows-1252")
    screenshot(page, "transfer-preview")
    page.go_back()
    page.get_by_role("link", name="Go on").click()
    page.get_by_label("01/02/2026 means").select_option("1 February")
    page.get_by_label("Title column").select_option("Answer")
    press("Preview again")
    expect(page.get_by_role("heading", name="Un café")).to_be_visible()
    press("Import")
    report = page.get_by_role("region", name="Imported into team")
    expect(report).to_contain_text("4 created")
    screenshot(page, "transfer-report")
    address = page.url
    page.go_back()
    expect(report).to_contain_text("4 created")
    page.get_by_role("link", name="Retry policy").click()
    expect(page.get_by_text("Retry three times.")).to_be_visible()

    page.get_by_role("link", name="Import and export").first.click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download team").click()
    download.value.save_as(tmp_path / "export.zip")
    with zipfile.ZipFile(tmp_path / "export.zip") as archive:
        assert archive.namelist() == ["b Unclear.md", "Un café.md", "Größe.md", "Retry policy.md"]
    preview("export.zip", "personal")
    expect(page.get_by_text("4 of these are notes of team")).to_be_visible()
    screenshot(page, "transfer-other-space")
    page.get_by_label("Into the space").select_option("team")
    press("Preview again")
    expect(page.get_by_role("region", name="Nothing would change")).to_contain_text("4 unchanged")

    page.goto(address)
    page.get_by_role("button", name="Take back").click()
    page.locator("#confirm [value=yes]").click()
    expect(page.get_by_text("4 notes were taken back")).to_be_visible()
    screenshot(page, "transfer-taken-back")
