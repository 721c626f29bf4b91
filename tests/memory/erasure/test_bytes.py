"""What an erasure leaves in running processes, and in SQLite's files."""

import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from memory.erasure import sqlite_scrub
from memory.models import PendingScrub
from memory.tasks import scrub_erased_bytes
from tests.audit.chain.chains import failure, run
from tests.memory.erasure.leftovers import MARKER, files_holding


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
    monkeypatch.setattr(sqlite_scrub, "TRIES", 1)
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
