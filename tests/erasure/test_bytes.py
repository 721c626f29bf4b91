"""What an erasure leaves in running processes, and in SQLite's files."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest
from django.db import connection

from memory.erasure import scrubbing
from memory.models.erasure import PendingScrub
from memory.tasks.scrubbing import scrub_erased_bytes
from tests.erasure.leftovers import MARKER, files_holding, tables_holding
from tests.proof.chains import failure, run


def keep_busy(stop, agent):
    while not stop.is_set():
        agent.create_note(body="Lunch is at noon.", space="team")
        agent.recall(query="When is lunch?", kind="episodic")


def test_no_running_server_returns_it_and_no_file_holds_it(live, agent, teammate, team):
    servers = [live.serve(), live.serve()]
    first, second = (agent.through(server) for server in servers)
    note = {"title": MARKER, "body": f"{MARKER} " * 3000, "subject": MARKER, "space": "team"}
    note_id = first.create_note(**note)["note_id"]
    first.edit_note(note_id=note_id, operation="replace", content=f"Only {MARKER} now.")
    for caller in (first, second):
        assert caller.recall(query=MARKER)["results"][0]["note_id"] == note_id
    second.create_notes(notes=[{"body": f"{MARKER} {n}", "subject": MARKER} for n in range(50)])
    if connection.vendor == "sqlite":
        assert files_holding(MARKER, live.data_dir)

    with ThreadPoolExecutor() as pool:
        traffic = pool.submit(keep_busy, stop := Event(), teammate.agent().through(servers[0]))
        try:
            erased = live.manage("erase", "--org", "acme", "--subject", MARKER, "--yes")
        finally:
            stop.set()
        traffic.result()

    assert "Erased 51 notes" in erased.stdout
    assert files_holding(MARKER, live.data_dir) == []
    assert tables_holding(MARKER) == set()
    for server, caller in zip(servers, (first, second), strict=True):
        assert MARKER not in str(caller.recall(query=MARKER, on_missing="closest"))
        assert MARKER not in str(caller.list_notes(include_superseded=True))
        assert caller.refused("get_note", note_id=note_id).status == 404
        assert MARKER not in server.output
    assert "verified" in run("verify_chain")


@pytest.mark.any_database
def test_no_copy_survives_in_the_unused_parts_of_sqlites_pages(transactional_db, agent, settings):
    """Rebalancing leaves such a copy too rarely to test, so this plants some."""
    agent.create_note(body=MARKER, subject=MARKER)
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as careless:
        careless.executescript(
            f"PRAGMA secure_delete=OFF; CREATE TABLE copy AS SELECT '{MARKER * 50_000}' AS text;"
            "DROP TABLE copy"
        )

    run("erase", "--org", "acme", "--subject", MARKER, "--yes")

    assert files_holding(MARKER, settings.DATA_DIR) == []


@pytest.mark.any_database
def test_a_reader_that_holds_old_pages_is_reported_and_outwaited(
    transactional_db, agent, settings, monkeypatch
):
    monkeypatch.setattr(scrubbing, "TRIES", 1)
    note_id = agent.create_note(body=MARKER)["note_id"]
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM memory_revision").fetchall()

        problem = failure("erase", "--org", "acme", "--note", note_id, "--yes")

        assert "still in SQLite's files" in problem
        assert agent.refused("get_note", note_id=note_id).status == 404
        assert files_holding(MARKER, settings.DATA_DIR)

    scrub_erased_bytes.drain()

    assert files_holding(MARKER, settings.DATA_DIR) == []
    assert not PendingScrub.objects.exists()
