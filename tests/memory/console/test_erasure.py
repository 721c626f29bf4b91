from heartwood.classification import Level
from memory.accounts.members import change_member
from memory.models import Note
from tests.memory.erasure.leftovers import MARKER, tables_holding
from tests.support.forms import OpenForm

ERASE = "/console/erase/"


def preview_of(person, by, value):
    console = person.console()
    return OpenForm(console, console.post(ERASE, {"by": by, by: value}))


def test_an_admin_previews_without_reading_and_then_erases(org_admin, agent, team):
    private = agent.create_note(title="Private title", body="Tea.", subject=MARKER)["note_id"]
    agent.create_note(title="Shared title", body="Tea.", subject=MARKER, space="team")
    agent.search(query=f"secret question about {MARKER}")
    admin, choice = org_admin.console(), {"by": "subject", "subject": MARKER}

    confirmation = OpenForm(admin, admin.post(ERASE, choice))
    preview = confirmation.page.text

    assert private in preview
    assert "Shared title" in preview
    assert "Private title" not in preview
    assert "secret question" not in preview
    admin.get(ERASE, choice | {"confirm": "yes"})
    assert Note.objects.count() == 2
    assert "Erased 2 notes" in confirmation.send().text
    assert tables_holding(MARKER) == set()


def test_a_member_can_erase_only_their_own(owner, agent, teammate, team):
    private = agent.create_note(body="Mine.")["note_id"]
    shared = agent.create_note(body="Ours.", space="team")["note_id"]
    member = teammate.console()

    for by, value in [
        ("note", private),
        ("note", shared),
        ("note", "7"),
        ("space", "team"),
        ("user", "owner"),
        ("subject", " "),
        ("everything", "yes"),
    ]:
        assert member.post(ERASE, {"by": by, by: value, "confirm": "yes"}).status_code in (200, 400)
    assert Note.objects.count() == 2
    assert "Erase…" not in member.get(f"/console/notes/{shared}/").text

    preview_of(owner, "user", "owner").send()
    assert str(Note.objects.get().id) == shared


def test_a_note_written_after_the_preview_brings_a_new_preview(org_admin, agent):
    agent.create_notes(notes=[{"body": f"Fact {n}", "subject": "Ada"} for n in range(3)])
    first = preview_of(org_admin, "subject", "Ada")
    fourth = agent.create_note(body="Fact 3", subject="Ada")["note_id"]

    second = OpenForm(first.console, first.send())

    assert Note.objects.count() == 4
    assert fourth in second.page.text
    assert "Erased 4 notes" in second.send().text


def test_a_note_above_a_members_clearance_does_not_betray_itself_by_a_new_preview(owner, org_admin):
    rights = {"actor": org_admin.actor, "membership": owner.membership, "is_admin": False}
    change_member(**rights, clearance=Level.PUBLIC)
    preview = preview_of(owner, "user", "owner")
    change_member(**rights, clearance=Level.INTERNAL)
    owner.agent().create_note(body="Internal.")
    change_member(**rights, clearance=Level.PUBLIC)

    assert "Erased 0 notes" in preview.send().text
    assert not Note.objects.exists()
