"""Stored data keeps opening: today's code takes over an installation that a release wrote."""

import json
import re
import shutil
import tarfile
from html import unescape

import psycopg
import pytest

from tests.compatibility import recording, seeded
from tests.compatibility.recording import Console
from tests.settings import ON_POSTGRESQL
from tests.support.agents import HttpAgent
from tests.support.processes import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(params=recording.RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path):
    name = "postgresql" if ON_POSTGRESQL else "sqlite"
    with tarfile.open(request.param / f"{name}.tar.xz") as archive:
        # Debian 12's Python has no filters.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "release")
    return tmp_path / "release"


@pytest.fixture
def facts(release):
    return json.loads((release / "facts.json").read_text())


@pytest.fixture
def upgraded(release, fresh):
    seeded.write_keys(fresh.data_dir / "keys")
    shutil.copytree(release / "checkpoints", fresh.data_dir / "checkpoints")
    if ON_POSTGRESQL:
        with psycopg.connect(fresh.environment["DATABASE_URL"]) as connection:
            connection.execute((release / "dump.sql").read_text())
    else:
        shutil.copy(release / "heartwood.sqlite3", fresh.data_dir)
    fresh.manage("migrate")
    return fresh


def as_released(today, released):
    """Today's reply, without the fields that it has gained."""
    if isinstance(released, dict) and isinstance(today, dict):
        return {name: as_released(today.get(name), value) for name, value in released.items()}
    if isinstance(released, list) and isinstance(today, list) and len(today) == len(released):
        return list(map(as_released, today, released))
    return today


def assert_whole(installation, facts):
    rows = json.loads(recording.shell(installation, recording.COUNT_ROWS))
    assert as_released(rows, facts["rows"]) == facts["rows"]
    assert installation.manage("audit_key").stdout.strip() == facts["key"]
    assert f"{facts['rows']['audit_entry']} rows" in installation.manage("verify_chain").stdout


def test_agents_get_what_they_got_and_the_chain_goes_on(upgraded, release, facts, tmp_path):
    assert_whole(upgraded, facts)
    server = upgraded.serve()
    agents = {name: HttpAgent(seeded.token(name), server.url) for name in ("coder", "reader")}
    agent = agents["coder"]

    for name, tool, arguments, reply in facts["reads"]:
        assert as_released(agents[name].call(tool, **arguments), reply) == reply
    by_meaning = agent.recall(query="food intolerances")
    assert "peanuts" in by_meaning["results"][0]["text"]
    assert by_meaning["warnings"] == []
    assert "Salary" not in str(agents["reader"].recall(query="salary bands")["results"])
    retried = agent.create_note(**recording.KEYED_WRITE, space="team")
    assert (retried["note_id"], retried["revision"]) == (facts["keyed_note_id"], 1)
    edited = agent.edit_note(note_id=retried["note_id"], operation="append", content="Or Sundays.")
    assert edited["revision"] == 3

    upgraded.manage("export_audit", "acme", tmp_path / "later")
    since = ["--checkpoint", release / "export" / "checkpoint"]
    upgraded.manage("verify_export", tmp_path / "later", "--key", facts["key"], *since)
    upgraded.manage("verify_chain")


def test_its_notes_are_split_again_while_it_serves(upgraded):
    old = "from memory.models import Passage; print(Passage.objects.filter(role=0).count())"
    assert int(recording.shell(upgraded, old)) > 0

    agent = HttpAgent(seeded.token("coder"), upgraded.serve().url)

    eventually(lambda: int(recording.shell(upgraded, old)) == 0, "the new passages")
    assert "peanuts" in agent.recall(query="food intolerances")["results"][0]["text"]
    upgraded.manage("verify_chain")


def test_the_console_shows_what_was_kept(upgraded, facts):
    console = Console(upgraded.serve(), "ada")

    def spots(status):
        return console.get(f"agents/audit/blind-spots/?status={status}")

    eventually(lambda: recording.UNFILED in console.get("agents/audit/"), "the waiting line")
    assert recording.UNANSWERED in spots("open")
    assert recording.RESOLVED in spots("resolved")
    assert recording.DISMISSED in spots("dismissed")
    assert "Which job queue do we use?" in console.get("agents/audit/export/")
    assert "The old wiki is read-only." in console.get("notes/trash/")
    pinned = next(reply for _, tool, _, reply in facts["reads"] if tool == "load_context")
    received = console.get(f"notes/{pinned['notes'][0]['note_id']}/received/")
    for words in ("Revision 1", "Revision 2", "for ada", "for ben", "Title only"):
        assert words in received
    assert "Does not verify" not in received
    assert "Ran 1 check: 0 failed." in console.post("checks/run/")
    assert "tags ops" in console.get("checks/")
    trace = f"judge/trace/{facts['decision_id']}/"
    assert trace in console.get("judge/recalls/")
    assert "does not verify" not in console.get("judge/recalls/")
    traced = console.get(trace)
    assert "Releases" in traced.partition("What the caller got")[2].partition("Candidates")[0]
    assert "all verify" in traced
    assert "asked to export the chain" in console.get("chain/?event=chain.exported")
    assert "This copy is the request" in console.post(f"{trace}copy/", text=facts["judge_request"])
    # The document gains its source, once.
    for counts in ("1 updated 2 unchanged", "3 unchanged"):
        report = " ".join(re.sub(r"<[^>]+>", " ", unescape(console.upload())).split())
        assert counts in report.lower()
    assert "Cleared" in console.post("agents/audit/clear/")


def test_its_export_receipt_and_exported_notes_still_open(upgraded, release, facts, tmp_path):
    receipt = tmp_path / "receipt.json"
    receipt.write_text(json.dumps(facts["receipt"]))
    member = ["--org", "acme", "--user", "ada", "--space", "team"]

    upgraded.manage("verify_export", release / "export", "--key", facts["key"])
    upgraded.manage("verify_receipt", receipt, "--key", facts["key"])
    imported = upgraded.manage("import_notes", release / "notes", *member).stdout

    exported = len(list((release / "notes").iterdir()))
    assert f"0 created, 0 updated, {exported} unchanged" in imported


@pytest.mark.any_database
def test_its_backup_restores(release, facts, fresh):
    seeded.write_keys(release / "backup" / "keys")

    fresh.manage("restore", release / "backup")
    fresh.manage("migrate")

    assert_whole(fresh, facts)
