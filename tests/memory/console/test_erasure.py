from memory.models import Note
from tests.memory.erasure.leftovers import MARKER, tables_holding

ERASE = "/console/erase/"


def test_an_admin_previews_without_reading_and_then_erases(org_admin, agent, team):
    private = agent.create_note(title="Private title", body="Tea.", subject=MARKER)["note_id"]
    agent.create_note(title="Shared title", body="Tea.", subject=MARKER, space="team")
    agent.search(query=f"secret question about {MARKER}")
    admin, choice = org_admin.console(), {"by": "subject", "subject": MARKER}

    preview = admin.post(ERASE, choice).text

    assert private in preview
    assert "Shared title" in preview
    assert "Private title" not in preview
    assert "secret question" not in preview
    admin.get(ERASE, choice | {"confirm": "yes"})
    assert Note.objects.count() == 2
    assert "Erased 2 notes" in admin.post(ERASE, choice | {"confirm": "yes"}, follow=True).text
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

    owner.console().post(ERASE, {"by": "user", "user": "owner", "confirm": "yes"})
    assert str(Note.objects.get().id) == shared
