"""export_notes, and its output imported again: here, elsewhere, edited and out of date."""

import json
import shutil

import pytest

from audit.models import Entry
from heartwood.classification import Level
from memory.models import Note
from tests.memory.transfer.support import (
    contents,
    export_notes,
    import_notes,
    rewrite,
    run,
    save,
    titled,
)


@pytest.fixture
def written(org_admin):
    """Notes with every label, and with titles and bodies that are hard on files."""
    agent = org_admin.agent(clearance=Level.RESTRICTED)
    turns = [
        {"body": body, "thread": "chat", "occurred_at": "2026-03-01T23:30-08:00"}
        for body in ["Zebra", "ok", "Apple", "ok"]
    ]
    agent.create_notes(notes=turns)
    first = agent.create_note(title="CON", body="---\ntitle: no\n---\r\n  Text \r\n\n")["note_id"]
    old = agent.remember_about_user(fact="Likes tea")["note_id"]
    new = agent.create_note(
        title="../a/b: 1.10\n#2",
        body="\n支付数据库重试三次",
        kind="procedural",
        category="null",
        source="[[Wiki]]: #1",
        tags=["no", "1.10", "a,b", "#c"],
        classification="restricted",
        expires_at="2099-01-01",
        supersedes=[old],
    )["note_id"]
    agent.edit_note(note_id=first, supersedes=[new])
    return contents(org_admin)


def test_an_export_changes_nothing_where_it_came_from(org_admin, written, tmp_path):
    folder = export_notes(org_admin, tmp_path / "out")
    rows = Entry.objects.count()

    done = import_notes(org_admin, folder)

    assert (done.counts, done.err) == ({"unchanged": 7}, "")
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert import_notes(org_admin, folder).counts == {"unchanged": 7}
    assert (contents(org_admin), Entry.objects.count()) == (written, rows)


def test_everything_survives_the_way_to_another_organization_and_back(
    org_admin, outsider, written, tmp_path
):
    done = import_notes(outsider, export_notes(org_admin, tmp_path / "there"))

    assert (done.counts, done.err) == ({"created": 7}, "")
    assert contents(outsider) == written
    assert import_notes(outsider, tmp_path / "there").counts == {"unchanged": 7}
    again = export_notes(org_admin, tmp_path / "again")
    assert import_notes(outsider, again).counts == {"unchanged": 7}
    back = export_notes(outsider, tmp_path / "back")
    assert import_notes(org_admin, back).counts == {"unchanged": 7}
    assert contents(org_admin) == contents(outsider) == written


def test_an_export_moves_to_a_new_installation(org_admin, written, fresh, tmp_path):
    there = export_notes(org_admin, tmp_path / "there")
    member = ["--org", "new", "--user", "zoe"]
    fresh.manage("migrate")
    fresh.manage("create_org", "new")
    fresh.manage("create_member", "new", "zoe", "--admin")

    done = fresh.manage("import_notes", there, *member)
    fresh.manage("export_notes", tmp_path / "back", *member)

    assert "7 created" in done.stdout
    assert "7/7" in done.stderr
    assert import_notes(org_admin, tmp_path / "back").counts == {"unchanged": 7}


def test_a_custom_key_comes_back_in_one_block(owner, agent, tmp_path):
    text = "---\ntitle: Plan\nreviewer: Zoë\nversion: 1.10\n---\nShip it.\n"
    import_notes(owner, save(tmp_path / "in", {"plan.md": text}))
    agent.edit_note(note_id=str(titled("Plan").note_id), tags=["q1"])

    folder = export_notes(owner, tmp_path / "out")

    exported = (folder / "Plan.md").read_text(encoding="utf-8")
    assert exported.count("---") == 2
    assert "\nreviewer: Zoë\nversion: '1.10'\n" in exported
    assert import_notes(owner, folder).counts == {"unchanged": 1}


def test_an_edited_export_updates_its_note_again_and_again(owner, agent, tmp_path):
    agent.create_note(title="Plan", body="Ship on Monday.", tags=["draft"])
    folder = export_notes(owner, tmp_path / "out")

    rewrite(folder / "Plan.md", "tags:\n- draft\n", "")
    assert import_notes(owner, folder).counts == {"updated": 1}
    rewrite(folder / "Plan.md", "Monday", "Friday")
    assert import_notes(owner, folder).counts == {"updated": 1}

    note = titled("Plan")
    assert (note.number, note.body, note.tags) == (3, "Ship on Friday.", [])


@pytest.mark.parametrize("importer", ["owner", "outsider"])
def test_an_old_export_never_undoes_a_newer_edit(importer, owner, agent, tmp_path, request):
    importer = request.getfixturevalue(importer)
    note_id = agent.create_note(title="Plan", body="Monday")["note_id"]
    old = export_notes(owner, tmp_path / "old")
    import_notes(importer, old)
    agent.edit_note(note_id=note_id, operation="replace", content="Tuesday")
    new = export_notes(owner, tmp_path / "new")
    rival = shutil.copytree(new, tmp_path / "rival")
    import_notes(importer, new)

    assert import_notes(importer, old).counts == {"skipped": 1}
    rewrite(old / "Plan.md", "Monday", "Sunday")
    assert import_notes(importer, old).counts == {"failed": 1}
    rewrite(new / "Plan.md", "Tuesday", "Wednesday")
    assert import_notes(importer, new).counts == {"updated": 1}
    rewrite(rival / "Plan.md", "Tuesday", "Thursday")
    assert import_notes(importer, rival).counts == {"failed": 1}
    assert [note["body"] for note in contents(importer)] == ["Wednesday"]


def test_an_export_holds_and_hints_at_only_what_the_member_reads(owner, org_admin, team, tmp_path):
    admin = org_admin.agent(clearance=Level.RESTRICTED)
    hidden = admin.create_note(space="team", body="Hidden", classification="restricted")["note_id"]
    seen = admin.create_note(space="team", body="Seen", supersedes=[hidden])["note_id"]
    admin.delete_note(note_id=admin.create_note(space="team", body="Trashed")["note_id"])

    folder = export_notes(owner, tmp_path / "out", "--space", "team")

    (file,) = folder.iterdir()
    assert hidden not in file.read_text()
    assert "note_order: 1\n" in file.read_text()
    (row,) = (json.loads(each.row) for each in Entry.objects.filter(event="read.export"))
    assert row["actor"]["user_id"] == str(owner.user.id)
    assert row["data"]["results"] == [{"note_id": seen, "revision": 1}]
    rewrite(file, "\nSeen\n", "\nSeen and edited\n")
    assert import_notes(org_admin, folder, "--space", "team").counts == {"updated": 1}
    assert titled("Seen").supersedes == [hidden]


def test_the_id_of_a_hidden_note_is_like_an_unknown_one(owner, org_admin, team, tmp_path):
    admin = org_admin.agent(clearance=Level.RESTRICTED)
    hidden = admin.create_note(space="team", body="Hidden", classification="restricted")["note_id"]
    text = f"---\nnote_id: {hidden}\nnote_revision: 1\ntitle: Mine\n---\nMine"

    done = import_notes(
        owner, save(tmp_path / "in", {"a.md": text}), "--space", "team", "--overwrite"
    )

    assert (done.counts, done.err) == ({"created": 1}, "")
    assert titled("Hidden").number == 1


def test_a_projects_export_is_copied_elsewhere_only_on_purpose(owner, agent, team, tmp_path):
    agent.create_note(space="team", body="Shared")
    folder = export_notes(owner, tmp_path / "out", "--space", "team")

    assert "It is a note of team" in import_notes(owner, folder).err
    assert Note.objects.count() == 1
    assert import_notes(owner, folder, "--space", "personal").counts == {"created": 1}


def test_a_copied_file_does_not_take_over_its_original(owner, agent, tmp_path):
    agent.create_note(title="Plan", body="Monday")
    folder = export_notes(owner, tmp_path / "out")
    rewrite(shutil.copy(folder / "Plan.md", folder / "Another plan.md"), "Monday", "Friday")

    done = import_notes(owner, folder)

    assert "same note_id" in done.err
    assert titled("Plan").body == "Monday"


def test_an_export_overwrites_no_file(owner, agent, tmp_path):
    agent.create_note(title="Plan", body="Monday")
    folder = save(tmp_path / "out", {"Plan.md": "My edits"})

    assert "new or empty folder" in run("export_notes", owner, folder).failure
    assert (folder / "Plan.md").read_text() == "My edits"
