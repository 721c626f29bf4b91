"""Exports import as the services hand them out, and the report names what was not read."""

import json
from datetime import UTC, datetime

import pytest

from memory.transfer import sources
from tests.memory.transfer.chats import chatgpt, claude, says, sends
from tests.memory.transfer.support import contents, import_notes, save, titled
from tests.memory.transfer.test_formats import read
from tests.support.uploads import counts, notices, preview, upload, zipped

pytestmark = pytest.mark.any_database

TASKS = f"Home/Tasks {'a' * 32}"
DAYS = "March 4, 2023 → March 6, 2023"
NOTION = {
    f"{TASKS}.csv": "Name,Status\nFix roof,Done\nPaint fence,Open\nOil gate,Open",
    f"{TASKS}_all.csv": (
        "Name,Status,Date,Tags,Area\n"
        f'Fix roof,Done,"{DAYS}",urgent,Attic (Areas/Attic%20{"d" * 32}.md)\n'
        'Paint fence,Open,"March 9, 2023 3:00 PM (GMT+1)",,\n'
        f'Oil gate,Open,"{DAYS}",,'
    ),
    f"Home/Tasks/Fix roof {'b' * 32}.md": (
        f"# Fix roof\n\nStatus: Done\nDate: {DAYS}\nTags: urgent\n"
        f"Area: Attic (../Areas/Attic%20{'d' * 32}.md)\n\nUse slate."
    ),
    f"Home/Tasks/Oil gate {'c' * 32}.md": "# Oil gate\n\nIt squeaks.",
}


def test_a_notion_export_gives_each_row_once_and_loses_none(owner, tmp_path):
    first = save(tmp_path, {"a.zip": zipped({"Export-1f2e-Part-1.zip": zipped(NOTION)})})

    done = import_notes(owner, first / "a.zip")

    assert done.counts == {"created": 4, "skipped": 4}
    assert "Rows skipped, since a page or the whole table says the same: 3." in done.err
    assert "Use slate" in titled("Fix roof").body
    assert titled("Paint fence").occurred_at == datetime(2023, 3, 9, 14, tzinfo=UTC)
    (row,) = [each for each in contents(owner) if each["body"].startswith("Name: Oil gate")]
    assert (row["occurred_at"].day, json.loads(row["properties"])) == (4, {"Date": DAYS})


def test_a_later_notion_export_updates_the_same_notes(owner):
    later = {name: text.replace("Use slate.", "Use slate. Soon.") for name, text in NOTION.items()}
    upload(owner, {"1f2e.zip": zipped({"Export-1f2e-Part-1.zip": zipped(NOTION)})})

    again = upload(owner, {"77aa.zip": zipped({"Export-77aa-Part-1.zip": zipped(later)})})

    assert counts(again) == {"updated": 1, "unchanged": 3, "skipped": 4}


def test_archives_are_opened_one_deep_and_not_among_documents(owner):
    chats = json.dumps([chatgpt("c", "Bread", {"a": says("user", "Why rye?")})])
    inner = zipped({"conversations.json": chats, "deeper.zip": zipped({"a.md": "Deep"})})

    page = preview(owner, {"a.zip": zipped({"Activity/chats.zip": inner, "cut.zip": inner[:40]})})

    assert counts(page) == {"created": 1, "failed": 1}
    assert notices(page) == {"cut.zip": "It is not a whole ZIP archive."}
    assert "Left out 1 file of other types: deeper.zip." in page.text
    vault = preview(owner, {"b.zip": zipped({"Note.md": "Text", "backup.zip": inner})})
    assert counts(vault) == {"created": 1}


def test_an_inner_archive_counts_towards_the_limits(owner, monkeypatch):
    monkeypatch.setattr(sources, "UPLOAD_LIMITS", sources.Limits(files=3, unpacked_bytes=1000))

    for inner in ({f"{n}.md": "Text" for n in range(3)}, {"a.md": "a" * 1000}):
        page = preview(owner, {"a.zip": zipped({"b.zip": zipped(inner)})})

        assert "Archives may hold 3 files" in page.text


def test_files_that_are_not_read_are_named(owner, tmp_path):
    pictures = {f"img/{n}.png": "x" for n in range(6)}
    docs = {
        "a.mdx": "import Tabs from '@theme/Tabs';\n\n# Intro\n#setup",
        "b.rst": ".. _api:\n\n===\nAPI\n===\n#include",
    }
    folder = save(tmp_path / "in", {"Plan.canvas": "{}", "old/Costs.xlsx": "x", **pictures})

    assert "Costs.xlsx" in import_notes(owner, folder).failure
    done = import_notes(owner, save(folder, docs))

    assert "Left out 8 files of other types: 6 .png files, Costs.xlsx, Plan.canvas." in done.out
    assert (titled("Intro").tags, titled("API").tags) == (["setup"], [])


def test_the_summary_of_a_conversation_is_reported_as_left_out():
    chat = claude("c", "Tax", {"a": sends("human", "Can I deduct a tuba?")}) | {"summary": "Tubas"}

    _, problems = read("conversations.json", json.dumps([chat]))

    assert problems == ["conversations.json: Left out: summaries of conversations (1)."]


def test_claudes_memory_and_projects_are_found_and_updated(owner, agent):
    def export(trade):
        memory = {
            "conversations_memory": f"**Work context**\n\nZoë is a {trade}.",
            "project_memories": {"p1": "The deadline is in May."},
            "memory_files": ["x"],
            "account_uuid": "a1",
        }
        project = {
            "uuid": "p1",
            "name": "Thesis",
            "description": "On lichens",
            "prompt_template": "Cite in Harvard style.",
            "created_at": "2025-01-01T10:00:00.000000+00:00",
            "docs": [
                {"uuid": "d1", "filename": "sites.md", "content": "Sampled on Skye."},
                {"uuid": "d2", "filename": "scan.pdf", "content": ""},
            ],
        }
        files = {"memories.json": [memory], "projects.json": [project], "users.json": [{"a": 1}]}
        return zipped({name: json.dumps(content) for name, content in files.items()})

    report = upload(owner, {"data-1.zip": export("luthier")})

    assert counts(report) == {"created": 4}
    assert "not 'memory_files'" in notices(report)["memories.json"]
    assert "'scan.pdf' has no text" in notices(report)["projects.json"]
    for query, title in [
        ("luthier", "Claude's memory"),
        ("deadline", "Claude's memory of a project"),
        ("Harvard", "Thesis"),
        ("Skye", "sites.md"),
    ]:
        assert agent.recall(query=query)["results"][0]["title"] == title
    assert counts(upload(owner, {"data-2.zip": export("cooper")})) == {"updated": 1, "unchanged": 3}
