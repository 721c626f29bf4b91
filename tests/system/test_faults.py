"""Kills, outages and a full disk, while clients write and read. Nothing acknowledged is lost.

FAULT_ROUNDS=10 makes a longer run.
"""

import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

import psycopg
import pytest
from redis import Redis as RedisClient

from tests.support.installation import Installation
from tests.support.processes import eventually
from tests.support.services import NotInstalled, Postgres, running
from tests.system.load import Load

# Each test brings its own database.
pytestmark = pytest.mark.any_database

ROUNDS = int(os.environ.get("FAULT_ROUNDS", "1"))


@contextmanager
def installed(tmp_path, data_dir, **environment):
    site = Installation(tmp_path, HEARTWOOD_DATA_DIR=data_dir, **{"DATABASE_URL": ""} | environment)
    with closing(site):
        site.manage("migrate")
        site.manage("create_org", "acme")
        site.manage("create_member", "acme", "owner")
        yield site, site.manage("create_token", "acme", "owner", "agent").stdout.strip()


@pytest.fixture
def small_disk():
    """A real file system of 128 MB."""
    with TemporaryDirectory(prefix="heartwood-disk-") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=128m,mode=700", "tmpfs", folder]
        if subprocess.run(mount, capture_output=True, check=False).returncode:
            raise NotInstalled("a full disk needs the right to mount a tmpfs")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(disk):
    filler = disk / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        for _ in range(200):
            file.write(bytes(1 << 20))
    yield
    filler.unlink()


def rows(site, query):
    url = site.environment["DATABASE_URL"]
    connection = (
        psycopg.connect(url) if url else sqlite3.connect(site.data_dir / "heartwood.sqlite3")
    )
    with closing(connection):
        return connection.execute(query).fetchall()


def assert_nothing_is_lost(site, load):
    assert load.surprises == []

    stored = rows(site, "SELECT body, note_id FROM memory_revision")
    assert len({body for body, _ in stored}) == len(stored)
    assert load.written.items() <= {(body, str(UUID(str(id_)))) for body, id_ in stored}

    waiting = "SELECT 1 FROM audit_capture UNION SELECT 1 FROM memory_passage WHERE model = ''"
    eventually(lambda: not rows(site, waiting), "the background work to catch up")
    chained, lines = (
        sorted(str(UUID(str(id_))) for (id_,) in rows(site, query))
        for query in (
            "SELECT ref FROM audit_entry WHERE event = 'read.recall'",
            "SELECT id FROM audit_line",
        )
    )
    assert set(load.read_ids) <= set(chained)
    # A full disk can refuse a read's line and still take its chain row. The log must then say so.
    logs = "".join(each.output for each in site.processes)
    refused = re.findall(r"The read (\S+) could not be added to the retrieval audit", logs)
    assert lines == [each for each in chained if each not in refused]
    assert rows(site, "SELECT SUM(calls) FROM audit_daytally") == [(len(lines),)]

    site.manage("checkpoint")
    site.manage("verify_chain")
    assert not any("Ticket" in each.output or "hw_" in each.output for each in site.processes)


def restart(process, load):
    process.kill()
    load.make_progress()
    process.start()
    load.make_progress()


def until_refused(load):
    refusals = load.seen[503]
    eventually(lambda: load.seen[503] > refusals, "a 503")


def test_postgresql_and_redis(tmp_path, redis):
    with (
        running(Postgres, durable=True) as postgres,
        installed(
            tmp_path, tmp_path / "data", DATABASE_URL=postgres.url(), REDIS_URL=redis.url
        ) as (site, secret),
    ):
        servers = [site.serve(), site.serve()]
        worker = site.celery("worker")
        site.celery("beat")
        with Load(secret, servers) as load:
            for number in range(ROUNDS):
                load.make_progress()
                restart(servers[number % 2], load)
                restart(worker, load)

                redis.popen.send_signal(signal.SIGSTOP)
                load.make_progress()
                redis.popen.send_signal(signal.SIGCONT)
                RedisClient.from_url(redis.url).flushall()
                restart(redis, load)

                # An immediate shutdown, which PostgreSQL recovers from as from a crash.
                postgres.popen.send_signal(signal.SIGQUIT)
                postgres.popen.wait()
                until_refused(load)
                postgres.start()
                load.make_progress()

        assert load.seen["dropped"] > 0
        assert_nothing_is_lost(site, load)


def test_the_embedded_default_with_kills_and_a_full_disk(tmp_path, small_disk):
    with installed(tmp_path, small_disk) as (site, secret):
        servers = [site.serve(), site.serve()]
        with Load(secret, servers) as load:
            for number in range(ROUNDS):
                load.make_progress()
                restart(servers[number % 2], load)

                # Without this, SQLite would have a whole log to write over.
                rows(site, "PRAGMA wal_checkpoint(TRUNCATE)")
                with full(small_disk):
                    until_refused(load)
                load.make_progress()

        assert_nothing_is_lost(site, load)


def test_postgresql_with_a_full_disk(tmp_path, small_disk):
    postgres = Postgres(small_disk, durable=True).start()
    try:
        with installed(tmp_path, tmp_path / "data", DATABASE_URL=postgres.url()) as (site, secret):
            with Load(secret, [site.serve()]) as load:
                load.make_progress()
                for _ in range(ROUNDS):
                    with full(small_disk):
                        until_refused(load)
                    load.make_progress()

            assert_nothing_is_lost(site, load)
    finally:
        postgres.stop()
