"""A name alone neither makes a file a new version of another, nor keeps it from being one."""

import pytest
from django.urls import reverse

from memory.models import ImportRecord, Note
from tests.memory.transfer.support import contents, import_notes, rewrite, save, titled
from tests.memory.transfer.test_import import import_while
from tests.support.uploads import (
    can_confirm,
    choices_on,
    confirm,
    counts,
    notices,
    preview,
    upload,
    zipped,
)

BUDGET = "# Meeting\n\nAttendees: Ann, Bo\n\nThe budget for spring was approved without changes."
HIRING = "# Meeting\n\nAttendees: Cy, Di\n\nTwo engineers will be hired in Lisbon next month."
STOCK = "id,body\n1,Order more printer paper\n2,The kettle is broken\n3,Chairs arrive on Monday"
LEADS = "id,body\n1,Fernway wants a quote\n2,Call Oakline about renewal\n3,Halvorsen has signed up"
VAULT = {
    "Ops/Retries.md": "Retry the database three times, then page someone.",
    "Ops/README.md": "How we run the servers.",
    "README.md": "All that the team knows.",
    "Suppliers.csv": "Name,Status,Notes\nFernway,Active,Always late in December",
}
EDITED = VAULT | {
    "Ops/Retries.md": "Retry the database five times, then page someone.",
    "Suppliers.csv": "Name,Status,Notes\nFernway,Closed,Always late in December",
    "New.md": "Parking is free.",
}


def within(folder, files):
    return {folder + name: text for name, text in files.items()}


def bodies(person):
    return [note["body"] for note in contents(person)]


@pytest.fixture(params=["console", "command"])
def bring(request, owner, tmp_path):
    """Imports one file, as if it had been downloaded. Returns the counts, and all that was said."""

    def through_console(name, content, **choices):
        page = upload(owner, {name: content}, **choices)
        return counts(page), page.text

    def by_command(name, content, **choices):
        flags = [f"--{flag}={value}" for flag, value in choices.items()]
        done = import_notes(owner, save(tmp_path, {name: content}) / name, *flags)
        return done.counts, done.err

    return through_console if request.param == "console" else by_command


@pytest.mark.any_database
def test_a_projects_export_is_copied_to_the_personal_space_only_on_request(owner, team, tmp_path):
    upload(owner, {"vault.zip": zipped(VAULT)}, space="team")
    export = owner.console().post(reverse("admin:transfer_download"), {"space": "team"}).getvalue()

    page = preview(owner, {"export.zip": export})
    assert "4 of these are notes of <strong>team</strong>" in page.text
    assert not can_confirm(page)
    done = import_notes(owner, save(tmp_path, {"export.zip": export}) / "export.zip")
    assert done.counts == {"failed": 4}
    assert counts(choices_on(page).send(space="team")) == {"unchanged": 4}
    assert contents(owner) == []

    confirm(choices_on(page).send(copy="on"))
    assert contents(owner) == contents(owner, "team")


def test_a_different_table_of_the_same_name_replaces_nothing(owner, bring):
    bring("Sheet1.csv", STOCK)

    done, said = bring("Sheet1.csv", LEADS)

    assert done == {"created": 3}
    assert "An earlier import had a file of this name" in said
    # Each goes on to update its own notes.
    for table, old, new in [(STOCK, "Monday", "Friday"), (LEADS, "a quote", "a new quote")]:
        assert bring("Sheet1.csv", table.replace(old, new))[0] == {"updated": 1, "unchanged": 2}
    assert bodies(owner)[2:4] == ["Chairs arrive on Friday", "Fernway wants a new quote"]


@pytest.mark.any_database
def test_a_different_upload_of_the_same_name_replaces_nothing(owner):
    upload(owner, {"Meeting.md": BUDGET})

    assert counts(upload(owner, {"Meeting.md": HIRING})) == {"created": 1}
    assert counts(upload(owner, {"Meeting.md": BUDGET})) == {"unchanged": 1}
    amended = BUDGET.replace("spring", "summer")
    assert counts(upload(owner, {"Meeting.md": amended})) == {"updated": 1}
    assert bodies(owner) == [amended, HIRING]


@pytest.mark.any_database
def test_a_file_that_was_rewritten_in_its_place_says_what_it_replaces(owner, tmp_path):
    import_notes(owner, save(tmp_path, {"Meeting.md": BUDGET}) / "Meeting.md")

    done = import_notes(owner, save(tmp_path, {"Meeting.md": HIRING}) / "Meeting.md")

    assert done.counts == {"updated": 1}
    assert "It replaces 'Meeting', which says something quite different." in done.err
    assert "To take it back: heartwood undo_import" in done.out


@pytest.mark.any_database
def test_the_verdict_on_a_namesake_can_be_overruled(owner, bring):
    bring("Meeting.md", BUDGET)

    done, said = bring("Meeting.md", HIRING, namesakes="update")
    assert done == {"updated": 1}
    assert "something quite different" in said
    assert bring("Meeting.md", HIRING + " Or three.", namesakes="keep")[0] == {"created": 1}
    assert bodies(owner) == [HIRING, HIRING + " Or three."]


@pytest.mark.parametrize("folders", [("", ""), ("Vault/", "Vault 2/")], ids=["bare", "wrapped"])
def test_a_vault_under_another_name_updates_its_notes(owner, bring, folders):
    bring("vault.zip", zipped(within(folders[0], VAULT)))

    done, said = bring("vault (1).zip", zipped(within(folders[1], EDITED)))

    assert (done["created"], len(bodies(owner))) == (1, 5)
    assert "a new version of an earlier import" in said
    assert "five times" in titled("Retries").body
    assert "Closed" in titled("Fernway").body


@pytest.mark.any_database
def test_a_renamed_vault_undoes_no_edit(owner, agent, bring):
    bring("january.zip", zipped(within("January/", VAULT)))
    for note in Note.objects.filter(current__source__contains="Ops/"):
        agent.edit_note(note_id=str(note.id), operation="append", content="Ask Bo.")

    done, said = bring("february.zip", zipped(within("February/", EDITED)))

    assert done == {"created": 1, "updated": 2, "skipped": 1, "failed": 1}
    assert "Both the file and the note" in said
    assert titled("Retries").body.endswith("Ask Bo.")


@pytest.mark.any_database
def test_another_clients_archive_is_no_new_version(owner, bring):
    contract = "The client pays within {} days, and the contract renews each January."
    bring("fernway.zip", zipped({"Contract.md": contract.format(30), "Meeting.md": BUDGET}))

    other = zipped({"Contract.md": contract.format(60), "Meeting.md": HIRING})

    assert bring("oakline.zip", other)[0] == {"created": 2}


@pytest.mark.any_database
def test_a_folder_updates_another_folders_notes_only_on_request(owner, tmp_path):
    import_notes(owner, save(tmp_path / "january", VAULT))
    february = save(tmp_path / "february", EDITED)

    asked = import_notes(owner, february, "--dry-run")
    assert asked.counts == {"created": 3, "unchanged": 2}
    assert "To replace it instead, give --namesakes update." in asked.err

    done = import_notes(owner, february, "--namesakes", "update")
    assert done.counts == {"created": 1, "updated": 2, "unchanged": 2}
    assert import_notes(owner, february).counts == {"unchanged": 5}


@pytest.mark.any_database
def test_a_table_is_one_file_whether_it_comes_alone_or_with_its_folder(owner, agent, tmp_path):
    table = save(tmp_path / "in", {"a.csv": STOCK}) / "a.csv"
    import_notes(owner, table)
    agent.delete_note(note_id=str(titled("The kettle is broken").note_id))
    import_notes(owner, table.parent)
    rewrite(table, "broken", "mended")

    assert import_notes(owner, table).counts == {"unchanged": 2, "skipped": 1}


def test_records_that_name_no_bundle_are_still_recognized(owner, bring):
    """The first release wrote such records."""
    documents = {name: text for name, text in VAULT.items() if name.endswith(".md")}
    bring("vault.zip", zipped(documents))
    bring("Sheet1.csv", STOCK)
    ImportRecord.objects.update(bundle="", inner_place="", user=None)

    assert bring("Sheet1.csv", LEADS)[0] == {"created": 3}
    assert bring("Sheet1.csv", STOCK.replace("Monday", "Friday"))[0]["updated"] == 1
    edited = zipped({name: EDITED[name] for name in documents})
    assert bring("vault (1).zip", edited)[0] == {"updated": 1, "unchanged": 2}


@pytest.mark.any_database
def test_a_namesake_that_is_imported_at_the_same_time_is_not_taken_for_this_one(owner, tmp_path):
    folder = save(tmp_path / "in", {"Meeting.md": BUDGET})

    def meanwhile():
        import_notes(owner, save(folder, {"Meeting.md": HIRING}))

    assert import_while(owner, folder, meanwhile).counts == {"created": 1}
    assert bodies(owner) == [HIRING, BUDGET]


@pytest.mark.any_database
def test_one_members_upload_replaces_nothing_of_anothers(owner, teammate, team):
    upload(owner, {"Meeting.md": BUDGET}, space="team")

    page = upload(teammate, {"Meeting.md": BUDGET + " Mostly."}, space="team", namesakes="update")

    assert (counts(page), notices(page), Note.objects.count()) == ({"created": 1}, {}, 2)
