"""--dry-run says what the import would, and neither holds more than a portion of the notes."""

import gc
import weakref

import pytest

from audit.models import Entry
from memory.models import Import, ImportRecord, Note, Revision
from memory.transfer import plans
from tests.memory.transfer.support import contents, import_notes, read_entries, save, titled

pytestmark = pytest.mark.any_database


def stored():
    return [model.objects.count() for model in (Revision, ImportRecord, Import, Entry)]


def test_a_dry_run_reports_what_the_import_then_does(owner, agent, tmp_path):
    first = {name: f"The first text of {name}." for name in ("a.md", "b.md", "c.md", "d.md")}
    folder = save(tmp_path / "in", first | {"e.md": "Stays."})
    import_notes(owner, folder)
    for title in "bc":
        agent.edit_note(note_id=str(titled(title).note_id), operation="append", content="More.")
    files = {
        "a.md": "The second text of a.md.",
        "c.md": "Both have changed.",
        "d.md": f"---\nsupersedes: new\n---\n{first['d.md']}",
        "menu.csv": "Dish;Price\nCrème brûlée\x1b[2J;6".encode("cp1252"),
        "new.md": "---\nsupersedes: [newer, nowhere]\n---\nNew.",
        "newer.md": "Newer.",
        "secret.md": "---\nclassification: restricted\n---\nText",
    }
    before = stored()

    dry = import_notes(owner, save(folder, files), "--dry-run")

    assert stored() == before
    assert dry.counts == {"created": 3, "updated": 2, "unchanged": 1, "skipped": 1, "failed": 2}
    assert dry.failure.startswith("Would not be imported")
    assert "Assumed encoding: Windows-1252 for 1 file." in dry.out
    assert "    Dish: Crème brûlée [2J\n    Price: 6" in dry.out
    assert f"a.md would update 'a' ({titled('a').note_id})." in dry.out
    done = import_notes(owner, folder)
    assert (done.counts, done.err) == (dry.counts, dry.err)


@pytest.mark.parametrize("flags", [["--dry-run"], []], ids=["dry run", "import"])
def test_each_portion_is_let_go_of(owner, tmp_path, monkeypatch, flags):
    folder = save(tmp_path / "in", {f"{n}.csv": f"body\nok\nRow {n}" for n in range(6)})
    alive, most = weakref.WeakSet(), []

    def file_by_file(sources, **how):
        for source in sources:
            gc.collect(1)
            most.append(len(alive))
            entries = read_entries([source], **how)
            alive.update(entries)
            yield entries

    monkeypatch.setattr(plans, "read_portions", file_by_file)

    assert import_notes(owner, folder, *flags).counts == {"created": 12}
    assert max(most) == 2
    if not flags:
        moved = folder.rename(tmp_path / "moved")
        assert import_notes(owner, moved).counts == {"unchanged": 12}
        assert [note["body"] for note in contents(owner)].count("ok") == 6
    assert Note.objects.count() == (0 if flags else 12)
