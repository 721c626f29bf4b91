"""Taking an import back undoes its own work, and no one else's."""

import re

import pytest
from django.urls import reverse

from memory.erasure.erase import erase
from memory.models import Grant, Import, Note
from memory.notes.trash import restore_note
from memory.pins.layout import pin_note
from tests.memory.transfer.support import contents, import_notes, rewrite, run, save, titled
from tests.support.forms import OpenForm
from tests.support.uploads import counts, upload

FILES = {"a.md": "Retry three times.", "b.md": "We open at eight."}


def undo(person, done, *flags):
    (import_id,) = re.findall(r"undo_import (\S+)", done.out)
    return run("undo_import", person, import_id, *(flags or ["--yes"]))


def current(person, space="personal"):
    return [note["title"] for note in contents(person, space)]


@pytest.fixture
def folder(tmp_path):
    return save(tmp_path / "in", FILES)


def test_imports_are_taken_back_one_after_another_and_can_be_made_again(owner, folder):
    first = import_notes(owner, folder)
    before = contents(owner)
    save(folder, {"a.md": "---\ntags: [ops]\nsupersedes: c\n---\nRetry twice.", "c.md": "New."})
    second = import_notes(owner, folder)
    after = contents(owner)

    for _ in range(2):
        assert undo(owner, second).out == "Its notes: 2 taken back.\n"
        assert contents(owner) == before
    third = import_notes(owner, folder)
    assert third.counts == {"created": 1, "updated": 1, "unchanged": 1}
    assert contents(owner)[0] == after[0]

    undo(owner, third)
    assert undo(owner, first).out == "Its notes: 2 taken back.\n"
    assert contents(owner) == []


def test_later_work_stays(owner, teammate, team):
    names = ["edited", "pinned", "shared", "trashed", "erased", "plain", "revised"]
    files = {f"{name}.md": f"All about what is {name} here." for name in names}
    upload(owner, {"revised.md": files["revised.md"] + " Draft."}, space="team")
    report = upload(owner, files, space="team")
    ids = {name: titled(name).note_id for name in names}
    agent = teammate.agent()
    for name in ("edited", "revised"):
        agent.edit_note(note_id=str(ids[name]), operation="append", content="Mine.")
    pin_note(access=teammate.access, note_id=ids["pinned"], space="team", set_name="")
    agent.delete_note(note_id=str(ids["trashed"]))
    agent.create_note(title="own", body="Newer.", space="team", supersedes=[str(ids["plain"])])
    theirs = {"shared.md": files["shared.md"], "more.md": "More."}
    assert counts(upload(teammate, theirs, space="team")) == {"created": 1, "unchanged": 1}
    Note.objects.filter(id=ids["erased"]).delete()

    action = reverse("admin:import_take_back", args=[report.context["run"].id])
    page = OpenForm(report.client, report, action).send()

    kept = {"revised", "edited", "pinned", "shared", "own", "more"}
    assert set(owner.access.notes().values_list("current__title", flat=True)) == kept
    assert titled("revised").body.endswith("Mine.")
    assert "1 note was taken back" in page.text
    assert "4 stay, because" in page.text


@pytest.mark.any_database
def test_an_overwritten_edit_comes_back_and_is_guarded_again(owner, agent, folder):
    import_notes(owner, folder)
    agent.edit_note(note_id=str(titled("a").note_id), operation="append", content="Ask Bo.")
    rewrite(folder / "a.md", "three", "five")

    undo(owner, import_notes(owner, folder, "--overwrite"))

    assert "Both the file and the note" in import_notes(owner, folder).err
    assert titled("a").body.endswith("Ask Bo.")


@pytest.mark.any_database
def test_a_chain_of_superseding_notes_goes_whole_and_the_old_fact_is_back(owner, agent, tmp_path):
    old = agent.create_note(title="old", body="The office is in Leeds.")["note_id"]
    files = {
        "a.md": f"---\nsupersedes: {old}\n---\nThe office is in York.",
        "b.md": "---\nsupersedes: c\n---\nThe office is in Bath.",
        "c.md": "---\nsupersedes: a\n---\nThe office is in Hull.",
    }

    undo(owner, import_notes(owner, save(tmp_path / "in", files)))

    assert current(owner) == ["old"]
    assert agent.recall(query="Where is the office?")["results"][0]["note_id"] == old


@pytest.mark.any_database
def test_a_note_that_was_restored_stays(owner, folder):
    done = import_notes(owner, folder)
    undo(owner, done)
    restore_note(access=owner.access, note_id=titled("a").note_id)

    undo(owner, done)

    assert current(owner) == ["a"]
    assert import_notes(owner, folder).counts == {"created": 1, "unchanged": 1}


@pytest.mark.any_database
def test_only_the_member_who_imported_takes_it_back_and_only_when_sure(
    owner, teammate, team, folder
):
    done = import_notes(owner, folder, "--space", "team")

    assert "has no import" in undo(teammate, done).failure
    unsure = undo(owner, done, "--no-color")
    assert "move 2 of its notes to the trash" in unsure.out
    assert "Nothing was taken back" in unsure.failure
    Grant.objects.filter(space=team, membership=owner.membership).update(can_write=False)
    assert "not write to it" in undo(owner, done).failure
    assert current(owner, "team") == ["a", "b"]


def test_a_report_keeps_nothing_of_an_erased_note(owner):
    url = reverse("admin:import", args=[upload(owner, {"Ada.md": "Unwell."}).context["run"].id])
    assert "Ada" in owner.console().get(url).text

    erase(actor=owner.actor, selector="note", value=str(titled("Ada").note_id))

    assert "Ada" not in owner.console().get(url).text


@pytest.mark.any_database
def test_an_import_that_wrote_nothing_leaves_nothing_to_take_back(owner, folder):
    import_notes(owner, folder)

    assert "undo_import" not in import_notes(owner, folder).out
    assert "Nothing was imported" in import_notes(owner, folder, "--title-column", "x").failure
    assert Import.objects.count() == 1
