"""An upload waits for its owner's word, and then does what its preview showed."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.db.models import F
from django.urls import reverse

from audit.models import Entry
from heartwood.console.pages import is_large_page
from memory.accounts.members import remove_member
from memory.erasure.erase import erase
from memory.models import Grant, Import, Note, Revision, Upload, UploadedFile
from memory.tasks import expire_uploads
from memory.transfer.uploads import MAX_WAITING
from tests.memory.transfer.support import titled
from tests.support.forms import OpenForm
from tests.support.uploads import can_confirm, choices_on, confirm, counts, preview, upload

FILES = {"Retries.md": "Retry the database three times.", "Hours.txt": "We open at eight."}
POLICIES = "Title,Description,Notes\nRefunds,Money back within 30 days,checked by Ann\n"


def address(page, route="upload"):
    return reverse(f"admin:{route}", args=[page.context["upload"].id])


def cancel(page):
    return OpenForm(page.client, page, address(page, "upload_discard")).send()


def test_a_preview_shows_what_the_import_then_does_and_stores_no_note(owner):
    upload(owner, FILES)
    rows = Entry.objects.count()
    files = FILES | {
        "Retries.md": "Retry the database **five** times.",
        "Menu.txt": "Un café, s'il vous plaît".encode("cp1252"),
        "Empty.md": "",
        "Secret.md": "---\nclassification: restricted\n---\nText",
    }

    page = preview(owner, files)

    expected = {"created": 1, "updated": 1, "unchanged": 1, "skipped": 1, "failed": 1}
    assert counts(page) == expected
    assert "Un café" in page.text
    assert "<strong>five</strong>" in page.text
    assert "<strong>Windows-1252</strong> for 1 file" in page.text
    assert reverse("admin:note", args=[titled("Retries").note_id]) in page.text
    assert (Revision.objects.count(), Entry.objects.count()) == (2, rows)
    report = confirm(page)
    assert counts(report) == expected
    for title in ("Menu", "Retries"):
        assert reverse("admin:note", args=[titled(title).note_id]) in report.text
    assert not UploadedFile.objects.exists()


@pytest.mark.any_database
def test_columns_and_encoding_are_chosen_beside_the_preview(owner):
    page = preview(owner, {"a.csv": POLICIES.replace("Ann", "Анна").encode("cp1251")})
    chosen = {"title_column": "Notes", "text_columns": "Description", "encoding": "cp1251"}

    slip = choices_on(page).send(encoding="klingon")
    assert "encoding" in slip.context["form"].errors
    assert not can_confirm(slip)
    unseen = choices_on(page).send(**chosen, **{"import": "yes"})
    assert "changed after the preview" in unseen.text
    assert not Note.objects.exists()

    assert counts(confirm(page.client.get(address(page)))) == {"created": 1}
    assert titled("checked by Анна").body == "Money back within 30 days"


@pytest.mark.any_database
def test_cancel_and_back_neither_lose_nor_repeat_anything(owner):
    cancelled = preview(owner, FILES)
    assert "Nothing was imported" in cancel(cancelled).text
    assert "nothing of it was imported" in confirm(cancelled).text
    assert not Note.objects.exists()
    assert not UploadedFile.objects.exists()

    page = preview(owner, FILES)
    assert address(page) in owner.console().get(reverse("admin:transfer")).text
    confirm(page)
    for again in (confirm(page), cancel(page), page.client.get(address(page), follow=True)):
        assert counts(again) == {"created": 2}
    assert (Revision.objects.count(), Import.objects.count()) == (2, 1)


def test_two_confirmations_at_once_import_once(transactional_db, owner):
    url, together = address(preview(owner, FILES)), Barrier(2)
    pages = [owner.console().get(url) for _ in range(2)]

    def send(page):
        together.wait()
        try:
            return confirm(page).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(send, pages)) == [200, 200]

    assert (Revision.objects.count(), Import.objects.count()) == (2, 1)


@pytest.mark.any_database
def test_the_same_files_in_two_tabs_are_imported_once(owner):
    first, second = preview(owner, FILES), preview(owner, FILES)
    confirm(first)

    again = confirm(second)

    assert (counts(again), can_confirm(again)) == ({"unchanged": 2}, False)
    assert Revision.objects.count() == 2


@pytest.mark.any_database
def test_an_upload_needs_the_right_to_write_when_it_is_confirmed(owner, team):
    page = preview(owner, FILES, space="team")
    Grant.objects.filter(space=team, membership=owner.membership).update(can_write=False)

    assert "space" in confirm(page).context["form"].errors
    assert not Note.objects.exists()


@pytest.mark.any_database
def test_only_its_owner_can_see_confirm_or_discard_an_upload(owner, teammate, org_admin, team):
    page = preview(owner, FILES, space="team")

    for other in (teammate, org_admin):
        form = choices_on(page)
        form.console = console = other.console()
        for reply in (
            console.get(address(page), follow=True),
            form.send(**{"import": "yes"}),
            console.post(address(page, "upload_discard"), follow=True),
        ):
            assert "Retries" not in reply.text

    assert not Note.objects.exists()
    run = confirm(page).context["run"]
    for method, route in [("GET", "import"), ("POST", "import_take_back")]:
        url = reverse(f"admin:{route}", args=[run.id])
        assert org_admin.console().generic(method, url).status_code == 404


@pytest.mark.any_database
def test_uploads_that_wait_are_few_and_expire(owner, teammate):
    theirs = preview(teammate, FILES)
    oldest, old, *_ = [preview(owner, FILES) for _ in range(MAX_WAITING + 1)]
    assert Upload.objects.count() == MAX_WAITING + 1
    assert "no longer here" in confirm(oldest).text

    owners = Upload.objects.filter(membership=owner.membership)
    owners.update(created_at=F("created_at") - timedelta(minutes=61))
    assert "no longer here" in confirm(old).text
    expire_uploads.drain()

    assert UploadedFile.objects.count() == len(FILES)
    assert counts(confirm(theirs)) == {"created": 2}


def test_uploads_go_with_an_erasure_and_with_their_member(owner, teammate, org_admin):
    def left():
        return set(UploadedFile.objects.values_list("upload__membership", flat=True))

    for person in (owner, teammate, org_admin):
        preview(person, {"Ada.md": "Ada Lovelace is unwell."})

    erase(actor=owner.actor, selector="subject", value="Ada Lovelace")
    assert left() == {teammate.membership.id, org_admin.membership.id}
    remove_member(actor=org_admin.actor, membership=teammate.membership)
    assert left() == {org_admin.membership.id}
    preview(owner, {"Ada.md": "Ada Lovelace is unwell."})
    erase(actor=org_admin.actor, selector="subject", value="Ada Lovelace")
    assert left() == set()


@pytest.mark.any_database
def test_reading_an_upload_again_waits_its_turn_with_other_uploads(owner):
    assert is_large_page(address(preview(owner, FILES)))
    assert not any(map(is_large_page, ["/console/notes/", "/console/nowhere/", "/mcp"]))
