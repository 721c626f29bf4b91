"""import_notes: what it stores, and what it does when it is run again."""

import json
import os

import pytest

from audit.models import Entry
from heartwood.classification import Level
from heartwood.errors import Forbidden
from memory.models import Grant, Note, Passage, Revision
from memory.transfer import importing
from memory.transfer.options import Options
from memory.transfer.sources import sources_at
from tests.memory.transfer.support import contents, import_notes, rewrite, save, titled

VAULT = {
    "Ops/Retry policy.md": "---\ntags: [ops]\nowner: Zoë\n---\nRetry the database three times.",
    "plain.txt": "The office opens at eight.",
    "facts.jsonl": '{"fact": "Zoë likes tea", "class": "memory", "subject": "zoe"}',
    "chat.csv": "body,thread\nok,chat\nShall we ship?,chat\nok,chat\n",
    "logo.png": b"\x89PNG",
    ".obsidian/notes.md": "Not a note",
}


@pytest.fixture
def vault(tmp_path):
    return save(tmp_path / "vault", VAULT)


def test_a_folder_is_imported_as_the_member_and_left_embedded(owner, agent, vault):
    done = import_notes(owner, vault)

    assert (done.counts, done.failure, done.err) == ({"created": 6}, "", "")
    assert "Kept as properties: 'owner'." in done.out
    assert "Left out 1 file" in done.out
    assert agent.whoami()["pending_embeddings"] == 0
    note = agent.get_note(title="Retry policy")
    assert (note["tags"], note["written_by"]) == (["ops"], {"user": "owner", "agent": None})
    assert agent.get_note(title="Zoë likes tea")["class"] == "memory"
    found = agent.recall(query="What is her favourite hot drink, tea or coffee?")
    assert found["results"][0]["text"] == "Zoë likes tea"
    (row,) = Entry.objects.filter(event="note.created")
    assert len(json.loads(row.row)["data"]["revisions"]) == 6


def test_an_imported_note_has_the_vectors_that_the_api_gives(owner, agent, tmp_path):
    body = "Retry three times. " * 30 + "Then page someone."
    import_notes(owner, save(tmp_path, {"Policy.md": body}) / "Policy.md")
    agent.create_note(title="Policy", body=body)

    imported, written = (
        [(each.model, bytes(each.vector)) for each in note.passages.order_by("start")]
        for note in Note.objects.order_by("position")
    )
    assert imported == written


def test_importing_again_changes_nothing_even_after_a_move(owner, vault):
    import_notes(owner, vault)
    before, rows = contents(owner), Entry.objects.count()

    assert import_notes(owner, vault).counts == {"unchanged": 6}
    assert import_notes(owner, vault / "Ops").counts == {"unchanged": 1}
    moved = vault.rename(vault.with_name("moved"))
    assert import_notes(owner, moved).counts == {"unchanged": 6}
    assert (contents(owner), Entry.objects.count()) == (before, rows)

    rewrite(moved / "plain.txt", "eight", "nine")
    assert import_notes(owner, moved).counts == {"updated": 1, "unchanged": 5}


def test_an_edited_file_updates_its_note(owner, agent, vault):
    import_notes(owner, vault)
    save(vault, {"Ops/Retry policy.md": "---\nkind: procedural\n---\nRetry five times."})

    assert import_notes(owner, vault).counts == {"updated": 1, "unchanged": 5}

    note = titled("Retry policy")
    assert (note.number, note.body, note.kind) == (2, "Retry five times.", "procedural")
    assert (note.tags, note.properties) == ([], "")
    assert agent.whoami()["pending_embeddings"] == 0
    save(vault, VAULT)
    assert import_notes(owner, vault).counts == {"updated": 1, "unchanged": 5}


def test_rows_are_known_by_their_id_or_else_by_their_text(owner, tmp_path):
    folder = save(
        tmp_path / "in", {"a.csv": "id,body\n1,One\n2,Two", "b.csv": "body,tags\nX,a\nY,a"}
    )
    import_notes(owner, folder)
    save(folder, {"a.csv": "id,body\n3,New\n2,Second\n1,One", "b.csv": "body,tags\nZ,a\nY,b\nX,a"})

    assert import_notes(owner, folder).counts == {"created": 2, "updated": 2, "unchanged": 2}
    assert [note["body"] for note in contents(owner)] == ["One", "Second", "X", "Y", "New", "Z"]


def test_a_namesake_from_another_folder_overwrites_nothing(owner, tmp_path):
    for project in ("one", "two"):
        import_notes(owner, save(tmp_path / project / "docs", {"README.md": f"About {project}"}))

    assert [note["body"] for note in contents(owner)] == ["About one", "About two"]


def test_a_newer_edit_is_overwritten_only_on_request(owner, agent, vault):
    import_notes(owner, vault)
    agent.edit_note(
        note_id=str(titled("plain").note_id), operation="append", content="Not Fridays."
    )

    untouched = import_notes(owner, vault)
    assert (untouched.counts, untouched.failure) == ({"unchanged": 5, "skipped": 1}, "")
    rewrite(vault / "plain.txt", "eight", "nine")
    conflict = import_notes(owner, vault)
    assert "plain.txt: Both the file and the note" in conflict.err
    assert "plain.txt" in conflict.failure
    assert titled("plain").body.endswith("Not Fridays.")

    assert import_notes(owner, vault, "--overwrite").counts == {"updated": 1, "unchanged": 5}
    assert titled("plain").body == "The office opens at nine."


def test_protection_is_raised_but_never_lowered(org_admin, tmp_path):
    def import_with(head, body):
        save(tmp_path / "in", {"Pay.md": f"---\n{head}\n---\n{body}"})
        done = import_notes(org_admin, tmp_path / "in", "--overwrite")
        note = titled("Pay")
        assert note.body == body
        return note.classification, note.personal_data, done.err

    assert import_with("classification: public", "A") == (Level.PUBLIC, False, "")
    raised = import_with("classification: restricted\npersonal_data: yes", "A")
    assert raised == (Level.RESTRICTED, True, "")
    assert import_with("kind: episodic", "B") == raised
    *kept, warnings = import_with("classification: public\npersonal_data: no", "C")
    assert kept == [Level.RESTRICTED, True]
    assert "stays restricted" in warnings
    assert "stays personal data" in warnings


def test_a_trashed_note_stays_in_the_trash(owner, agent, vault):
    import_notes(owner, vault)
    agent.delete_note(note_id=str(titled("plain").note_id))

    done = import_notes(owner, vault)

    assert done.counts == {"unchanged": 5, "skipped": 1}
    assert "plain.txt: Its note is in the trash." in done.err


def test_supersedes_takes_ids_titles_and_file_names(owner, agent, tmp_path):
    stored = agent.create_note(body="Stored before")["note_id"]
    files = {
        "1 Newest.md": '---\nsupersedes: "[[2 Old]]"\n---\nNewest',
        "2 Old.md": f"---\nsupersedes: [{stored}, Nowhere]\n---\nOld",
        "3.csv": "id,body,supersedes\n1,First,\n2,Second,1",
    }

    done = import_notes(owner, save(tmp_path / "in", files))

    assert [note["supersedes"] for note in contents(owner)] == [[], [2], [0], [], [3]]
    assert "2 Old.md: supersedes: 'Nowhere' does not name one note" in done.err
    assert import_notes(owner, tmp_path / "in").counts == {"unchanged": 4}


def test_one_bad_file_never_stops_the_rest(owner, tmp_path):
    folder = save(
        tmp_path / "in",
        {
            "good.md": "Fine",
            "above.md": "---\nclassification: restricted\n---\nText",
            "huge.txt": "x" * (2**20 + 1),
            "odd.jsonl": '{"body": "\\ud83d"}\n{"body": "A", "subject": "\\u0000"}\n'
            '{"body": "B", "\\ud83d": 1}\n{"body": "Fine too", "supersedes": "\\ud83d"}',
            "unclear.md": "---\ndate: 01/02/2026\n---\nText",
        },
    )
    (folder / "link.md").symlink_to(save(tmp_path, {"outside.md": "Outside"}) / "outside.md")
    os.mkfifo(folder / "pipe.md")

    done = import_notes(owner, folder)

    assert done.counts == {"created": 2, "failed": 8}
    assert [note["body"] for note in contents(owner)] == ["Fine", "Fine too"]
    assert "above.md: classification: restricted is above your clearance" in done.err
    assert "huge.txt: body: A note may hold at most 1 MiB" in done.err
    assert "odd.jsonl, line 1: It holds half of a surrogate pair" in done.err
    assert "link.md: Links are not followed" in done.err
    assert done.failure.startswith("Not imported: ")
    assert import_notes(owner, folder, "--date-order", "dmy").counts["created"] == 1


def test_a_secret_is_stored_with_a_warning_that_does_not_repeat_it(owner, tmp_path):
    done = import_notes(owner, save(tmp_path / "in", {"db.txt": "password = Xk93-mq7Lp2"}))

    assert (done.counts, done.failure) == ({"created": 1}, "")
    assert "warning: db.txt: It was stored, but seems to hold a secret" in done.err
    assert "Xk93" not in done.err


def test_a_command_that_cannot_start_says_why(owner, team, vault, tmp_path):
    Grant.objects.filter(space=team, membership=owner.membership).update(can_write=False)

    assert "not write to it" in import_notes(owner, vault, "--space", "team").failure
    assert "no space named 'taem'" in import_notes(owner, vault, "--space", "taem").failure
    assert "does not exist" in import_notes(owner, tmp_path / "absent").failure
    assert "not an encoding" in import_notes(owner, vault, "--encoding", "latin-99").failure
    assert "holds no file" in import_notes(owner, save(tmp_path / "in", {"a.png": "x"})).failure
    assert not Note.objects.exists()


def import_while(person, folder, meanwhile, **arguments):
    """Runs `meanwhile` after each entry."""
    return importing.import_notes(
        membership=person.membership,
        space=arguments.get("space"),
        sources=sources_at(folder),
        options=Options(),
        progress=lambda total: meanwhile,
    )


def test_two_imports_at_once_make_no_duplicates(owner, vault):
    report = import_while(owner, vault, lambda: Note.objects.exists() or import_notes(owner, vault))

    assert report.counts == {"unchanged": 6}
    assert Revision.objects.count() == 6


def test_an_import_stops_with_the_members_rights_and_can_go_on(owner, team, vault, monkeypatch):
    monkeypatch.setattr(importing, "MAX_NOTES_A_WRITE", 2)
    grant = Grant.objects.filter(space=team, membership=owner.membership)

    with pytest.raises(Forbidden):
        import_while(
            owner,
            vault,
            lambda: Note.objects.exists() and grant.update(can_write=False),
            space="team",
        )

    grant.update(can_write=True)
    assert import_notes(owner, vault, "--space", "team").counts == {"created": 4, "unchanged": 2}
    assert [note["body"] for note in contents(owner, "team")][:3] == ["ok", "Shall we ship?", "ok"]
    assert not Passage.objects.filter(model="").exists()
