import json
import os
import re
import shlex
import sqlite3
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path
from threading import Event

import pytest
from django.db import connection

from tests.audit.chain.chains import failure
from tests.support.agents import HttpAgent
from tests.support.installation import MANAGE, ROOT, Installation
from tests.support.services import postgres_program


def write_until(stop, agent):
    for number in count():
        agent.create_note(body=f"Written during the backup, number {number}.")
        if stop.is_set():
            return


@pytest.mark.any_database
def test_a_running_installation_is_backed_up_and_restored(fresh, tmp_path):
    server, backup = fresh.serve(), tmp_path / "backup"
    fresh.manage("create_org", "acme")
    fresh.manage("create_member", "acme", "ada")
    agent = HttpAgent(fresh.manage("create_token", "acme", "ada", "bot").stdout.strip(), server.url)
    kept = agent.create_note(body="Written before the backup.")["note_id"]
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write_until, stop := Event(), agent)
        try:
            fresh.manage("backup", backup)
        finally:
            stop.set()
        writer.result()
    lost = agent.create_note(body="Written after the backup.")["note_id"]
    fresh.manage("checkpoint")
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in backup.rglob("*"))

    # On another machine, the backup alone is a whole installation with the same key.
    elsewhere = Installation(tmp_path, HEARTWOOD_DATA_DIR=tmp_path / "elsewhere", DATABASE_URL="")
    assert "accept_gap" not in elsewhere.manage("restore", backup).stdout
    assert "acme: verified" in elsewhere.manage("verify_chain").stdout
    for key in (fresh.data_dir / "keys").iterdir():
        assert (elsewhere.data_dir / "keys" / key.name).read_bytes() == key.read_bytes()

    # Here, the newer checkpoints stay, and show what was lost until the operator accepts it.
    assert "Add --replace" in fresh.manage("restore", backup, check=False).stderr
    assert "in use" in fresh.manage("restore", backup, "--replace", check=False).stderr
    server.kill()
    assert "accept_gap acme" in fresh.manage("restore", backup, "--replace").stdout
    assert "tail was cut off" in fresh.manage("verify_chain", check=False).stderr
    fresh.manage("accept_gap", "acme", "--yes")
    assert "records a gap" in fresh.manage("verify_chain").stdout
    (replaced,) = fresh.data_dir.glob("replaced-*/heartwood.sqlite3")
    assert b"Written after the backup." in replaced.read_bytes()

    agent = agent.through(fresh.serve())
    assert agent.get_note(note_id=kept)["body"] == "Written before the backup."
    assert agent.refused("get_note", note_id=lost).status == 404


def test_what_cannot_be_backed_up_or_restored_is_refused(acme, tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    (folder / "heartwood.sqlite3").write_text("cut short")
    if connection.vendor == "postgresql":
        assert "For PostgreSQL, see docs/backup.md" in failure("backup", tmp_path / "new")
        assert "For PostgreSQL, see docs/backup.md" in failure("restore", folder)
        return

    assert "is in use" in failure("backup", folder)
    assert "not a complete backup" in failure("restore", folder, "--replace")
    for manifest, saying in [
        ([], "not a complete backup"),
        ({"format": 2, "sha256": {}}, "newer version"),
        ({"format": 1, "sha256": {}}, "damaged"),
        ({"format": 1, "sha256": {"heartwood.sqlite3": "0" * 64}}, "damaged"),
    ]:
        (folder / "manifest.json").write_text(json.dumps(manifest))
        assert saying in failure("restore", folder, "--replace")


@pytest.mark.any_database
def test_the_documented_postgresql_procedure_works(postgres, tmp_path):
    def installation(name):
        return Installation(
            tmp_path,
            DATABASE_URL=postgres.create_database(f"backup_{name}"),
            HEARTWOOD_DATA_DIR=tmp_path / f"{name}-data",
            HEARTWOOD_KEY_DIR=tmp_path / f"{name}-keys",
            HEARTWOOD_CHECKPOINT_DIR=tmp_path / f"{name}-checkpoints",
            PATH=f"{Path(postgres_program('pg_dump')).parent}:{os.environ['PATH']}",
        )

    def run_in_shell(where, script):
        command = ["sh", "-ec", f'heartwood() {{ {shlex.join(MANAGE)} "$@"; }}\n{script}']
        return subprocess.check_output(command, env=where.environ(), cwd=tmp_path, text=True)

    section = (ROOT / "docs/backup.md").read_text().split("## PostgreSQL")[1]
    back_up, restore, *_ = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)

    run_in_shell(installation("old"), f"heartwood migrate\nheartwood create_org acme\n{back_up}")

    assert "acme: verified 1 row, 0 not yet covered" in run_in_shell(installation("new"), restore)


@pytest.mark.any_database
def test_a_restore_verifies_so_a_fault_is_neither_lost_nor_kept(fresh, tmp_path):
    def health(installation):
        code = "from heartwood.health import findings; print(findings()['chain'].state)"
        return installation.manage("shell", "--verbosity=0", "-c", code).stdout.strip()

    fresh.manage("migrate")
    fresh.manage("create_org", "acme")
    fresh.manage("create_member", "acme", "ada")
    assert fresh.manage("backup", tmp_path / "good").stderr == ""
    with closing(sqlite3.connect(fresh.data_dir / "heartwood.sqlite3")) as database, database:
        database.execute("UPDATE audit_entry SET row = '{}' WHERE seq = 0")
    fresh.manage("backup", tmp_path / "unnoticed")
    fresh.manage("verify_chain", check=False)
    assert "acme: keep older backups" in fresh.manage("backup", tmp_path / "noticed").stderr

    elsewhere = Installation(tmp_path, HEARTWOOD_DATA_DIR=tmp_path / "elsewhere", DATABASE_URL="")
    restored = elsewhere.manage("restore", tmp_path / "unnoticed")
    assert "acme: verification failed. Row 0" in restored.stdout
    assert health(elsewhere) == "degraded"
    assert "acme: verified" in fresh.manage("restore", tmp_path / "good", "--replace").stdout
    assert health(fresh) == "ok"
