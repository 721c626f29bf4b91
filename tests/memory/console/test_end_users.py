"""An app's owner looks after one end user's memory, on the pages that also serve their own."""

import io
import zipfile

import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse

from audit.models import Entry
from heartwood.classification import Level
from memory.accounts.members import change_member
from memory.models import EndUser, Note, Pin
from tests.support.end_users import end_user_of
from tests.support.forms import OpenForm
from tests.support.pages import words

ADA = "ada@example.com"


def url(page, *arguments):
    return reverse(f"admin:{page}", args=arguments)


@pytest.fixture
def ada(shop):
    return shop.serving(ADA)


@pytest.fixture
def plan(ada):
    return ada.create_note(title="Plan", body="She is on the Pro plan.")["note_id"]


@pytest.fixture
def ada_id(ada, plan):
    return end_user_of(ada, ADA).id


@pytest.fixture
def console(owner):
    return owner.console()


def test_their_page_lists_and_searches_only_their_notes(console, shop, agent, team, ada_id):
    shop.serving("bob").create_note(title="Bob's plan", body="He is on the Pro plan.")
    agent.create_note(title="My plan", body="I am on the Pro plan.")
    agent.create_note(title="Team plan", body="We are on the Pro plan.", space="team")

    listed = console.get(url("end_user", ada_id))
    found = console.post(url("end_user", ada_id), {"q": "Pro plan"})

    for page in (listed, found):
        assert [row.note.current.title for row in page.context["rows"]] == ["Plan"]
    own = console.get(url("notes")).context["rows"]
    assert {row.note.current.title for row in own} == {"My plan", "Team plan"}


def test_each_page_says_whose_it_is_and_is_recorded_without_their_id(console, ada, plan, ada_id):
    OpenForm(console, url("note_edit", plan)).send(protected="on")
    proposal_id = ada.edit_note(note_id=plan, title="Tariff")["proposal_id"]
    ada.create_note(body="In\u200bvisible")
    ada.delete_note(note_id=ada.create_note(body="Gone.")["note_id"])
    pages = [
        *(url(page, ada_id) for page in ("end_user", "trash", "pins", "review", "flagged")),
        *(url(page, plan) for page in ("note", "note_edit", "note_revisions", "note_erase")),
        url("pin_choose", plan),
        url("note_revision", plan, 1),
        url("proposal", proposal_id),
    ]

    for address in pages:
        last = Entry.objects.latest("seq").seq
        page = console.get(address)

        text = words(page).replace("personal data", "").replace("Personal data", "")
        assert f"The memory of {ADA} , an end user of shop" in text, address
        assert "personal" not in text, address
        assert ADA not in page.text.partition("</title>")[0], address
        read = Entry.objects.filter(seq__gt=last, event__startswith="read.")
        assert read.filter(row__contains=str(ada_id)).exists(), address
    assert not Entry.objects.filter(row__contains=ADA).exists()


def test_nobody_but_the_owner_gets_their_pages(teammate, org_admin, outsider, plan, ada_id):
    pages = [url(page, ada_id) for page in ("end_user", "note_new", "pins", "end_user_erase")]
    for person in (teammate, org_admin, outsider):
        console = person.console()
        for address in [*pages, url("note", plan), url("note_erase", plan)]:
            assert console.get(address).status_code == 404
        assert console.post(url("transfer_download", ada_id)).status_code == 404
        written = console.post(url("note_new", ada_id), {"body": "x", "space": "personal"})
        assert written.status_code == 404


def test_a_new_note_is_theirs_and_is_personal_data(console, owner, team, ada, ada_id):
    form = OpenForm(console, url("note_new", ada_id))

    astray = form.send(body="Lives in Bergen.", space="team")
    saved = form.send(body="Lives in Oslo.")

    assert "space" in astray.context["form"].errors
    assert "Saved in this end user’s memory." in words(saved)
    assert Note.objects.get(current__body="Lives in Oslo.").current.personal_data
    assert "Oslo" in ada.recall(query="Where does she live? Oslo?")["results"][0]["text"]
    assert not owner.access.notes().exists()


def test_a_form_for_an_erased_end_user_saves_nowhere(console, ada_id):
    form = OpenForm(console, url("note_new", ada_id))
    OpenForm(console, url("end_user_erase", ada_id)).send()

    assert form.send(body="Lives in Oslo.").status_code == 404
    assert not Note.objects.exists()


def test_a_note_is_edited_reverted_trashed_restored_and_erased(console, ada, plan, ada_id):
    OpenForm(console, url("note_edit", plan)).send(body="She is on the Free plan.")
    assert "Free" in ada.get_note(note_id=plan)["body"]

    OpenForm(console, url("note_revision", plan, 1), url("note_revert", plan)).send(number=1)
    assert "Pro" in ada.get_note(note_id=plan)["body"]

    OpenForm(console, url("end_user", ada_id), url("notes_trash", ada_id)).send(note_id=plan)
    assert ada.refused("get_note", note_id=plan).status == 404

    OpenForm(console, url("trash", ada_id), url("notes_restore", ada_id)).send(note_id=plan)
    assert ada.get_note(note_id=plan)["title"] == "Plan"

    erased = OpenForm(console, url("note_erase", plan)).send()
    assert "Erased 1 note, 3 revisions" in words(erased)
    assert erased.request["PATH_INFO"] == url("end_user", ada_id)
    assert not Note.objects.exists()


def test_a_pin_is_theirs_alone_even_before_their_first_write(console, shop, agent, team, ada):
    hours = agent.create_note(title="Hours", body="We open at nine.", space="team")["note_id"]
    ada.load_context()
    ada_id = end_user_of(ada, ADA).id

    form = OpenForm(console, url("pins", ada_id), url("pin_add", ada_id))
    pinned = form.send(note_id=hours, space="team")

    assert "Pinned to this end user’s space. The app’s agents will load it" in words(pinned)
    assert [pin.revision.title for pin in pinned.context["preview"].loaded] == ["Hours"]
    assert "nine" in str(ada.load_context())
    assert "nine" not in str([shop.serving("bob").load_context(), agent.load_context()])

    unpinned = console.post(url("pin_change", Pin.objects.get().id), {"do": "unpin"})
    assert unpinned.url == url("pins", ada_id)
    assert not Pin.objects.exists()


def test_what_waits_or_is_flagged_is_found_from_home_and_settled(
    console, org_admin, shop, ada, plan, ada_id
):
    OpenForm(console, url("note_edit", plan)).send(protected="on")
    proposal_id = ada.edit_note(note_id=plan, title="Tariff")["proposal_id"]
    ada.create_note(body="In\u200bvisible")

    home = words(console.get(url("index")))
    assert "End users of shop have 1 flagged note" in home
    assert "End users of shop have 1 write waiting" in home
    assert "End users of" not in words(org_admin.console().get(url("index")))
    app_page = console.get(url("app", shop.token.app_id)).text
    assert url("review", ada_id) in app_page
    assert url("flagged", ada_id) in app_page

    approved = OpenForm(console, url("proposal", proposal_id)).send()
    ((_, caution, _),) = console.get(url("flagged", ada_id)).context["rows"]
    OpenForm(console, url("flagged", ada_id), url("flags_clear", ada_id)).send(tick=caution.tick)

    assert approved.request["PATH_INFO"] == url("review", ada_id)
    assert ada.get_note(note_id=plan)["title"] == "Tariff"
    assert "End users of" not in words(console.get(url("index")))


def test_home_counts_nothing_above_the_owners_clearance(console, owner, org_admin, ada, plan):
    OpenForm(console, url("note_edit", plan)).send(protected="on")
    ada.edit_note(note_id=plan, title="Tariff")
    ada.create_note(body="In\u200bvisible")

    rights = {"is_admin": False, "clearance": Level.PUBLIC}
    change_member(actor=org_admin.actor, membership=owner.membership, **rights)

    assert "End users of" not in words(console.get(url("index")))


def test_the_export_holds_their_trash_and_not_their_id(console, agent, ada, ada_id, rows):
    agent.create_note(title="Mine", body="The owner's own.")
    ada.delete_note(note_id=ada.create_note(title="Old", body="Was on Free.")["note_id"])

    download = console.post(url("transfer_download", ada_id))

    archive = zipfile.ZipFile(io.BytesIO(download.getvalue()))
    assert archive.namelist() == ["Plan.md", ".trash/Old.md"]
    assert ADA not in download["Content-Disposition"]
    (row,) = rows("read.export")
    assert (row["actor"]["end_user_id"], row["data"]["count"]) == (str(ada_id), 2)


def test_their_erasure_leaves_their_id_in_no_page_or_session(console, shop, ada_id):
    shop.serving("bob").create_note(body="He is on the Free plan.")
    form = OpenForm(console, url("end_user_erase", ada_id))
    assert "Notes 1 Revisions 1" in words(form.page)

    reply = console.post(form.action, form.fields)

    assert all(ADA not in str(each.get_decoded()) for each in Session.objects.all())
    after = console.get(reply.url)
    assert "Erased the end user, with 1 note" in words(after)
    assert [each.name for each in after.context["end_users"]] == ["bob"]
    assert not EndUser.objects.filter(name=ADA).exists()


def test_the_chain_says_that_a_row_was_for_an_end_user(org_admin, ada_id):
    page = words(org_admin.console().get(url("chain")))

    assert "shop-bot (for owner) wrote notes for an end user" in page
    assert "app: shop" in page
    assert ADA not in page
