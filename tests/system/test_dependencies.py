"""Heartwood against PgBouncer, a Redis with TLS, and a Redis that others use too."""

import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis as RedisClient

from tests.compatibility.recording import shell
from tests.support.agents import HttpAgent
from tests.support.processes import Process, eventually, free_port
from tests.support.services import PgBouncer, TlsRedis, running

pytestmark = pytest.mark.any_database

PATIENCE = """
from django.db import connection
from heartwood.server.process import check_and_migrate
{before}
print(connection.cursor().execute("SHOW lock_timeout").fetchone()[0])
"""
PUBLISH_AND_PROBE = """
from heartwood import background, broker
print(broker.publish(background.all_sweeps()[0]._task), broker.problem())
"""
# As format 1's worker does, it listens only on Celery's default queue.
WORKER = """
import sys, celery
app = celery.Celery("other", broker=sys.argv[1])
@app.task(name=sys.argv[2])
def task():
    print("It ran.", file=sys.__stdout__, flush=True)
app.worker_main(["worker", "--pool=solo", "--loglevel=INFO", "--hostname=other"])
"""


def test_pgbouncer_with_its_defaults_serves_many_clients_and_keeps_the_lock_timeout(
    fresh, postgres
):
    name = uuid.uuid4().hex
    postgres.create_database(name)
    with running(PgBouncer, postgres=postgres) as bouncer:
        fresh.environment["DATABASE_URL"] = f"postgresql://postgres@127.0.0.1:{bouncer.port}/{name}"
        assert shell(fresh, PATIENCE.format(before="check_and_migrate()")).strip() == "20s"
        fresh.manage("create_org", "acme")
        fresh.manage("create_member", "acme", "ada")
        token = fresh.manage("create_token", "acme", "ada", "coder").stdout.strip()
        server = fresh.serve()

        def write_and_recall(number):
            agent = HttpAgent(token, server.url)
            agent.create_note(body=f"Ticket INC-{number} is open.")
            return agent.recall(query=f"INC-{number}")["evidence"]

        with ThreadPoolExecutor(30) as pool:
            assert set(pool.map(write_and_recall, range(1000, 1060))) == {"found"}
        server.stop()


@pytest.mark.parametrize(
    ("hosts", "query", "patience"),
    [
        ("127.0.0.1:{port}", "prepare_threshold=None", "20s"),
        ("127.0.0.1:{dead},127.0.0.1:{port}", "target_session_attrs=read-write", "20s"),
        ("127.0.0.1:{port},[::1]", "options=-c%20lock_timeout%3D3s", "3s"),
    ],
)
def test_database_urls_that_libpq_takes_work(fresh, postgres, hosts, query, patience):
    hosts = hosts.format(port=postgres.port, dead=free_port())
    fresh.environment["DATABASE_URL"] = f"postgresql://postgres@{hosts}/postgres?{query}"
    twice = "from heartwood.db import sql; [sql.run('SELECT %s', [1]) for _ in range(3)]"

    assert shell(fresh, PATIENCE.format(before=twice)).strip() == patience


@pytest.mark.parametrize(
    ("host", "query", "works"),
    [
        ("localhost", "", False),
        ("localhost", "?ssl_ca_certs={ca}", True),
        ("127.0.0.1", "?ssl_ca_certs={ca}", False),
        ("127.0.0.1", "?ssl_cert_reqs=CERT_NONE", True),
    ],
)
def test_the_broker_and_its_probe_check_certificates_alike(fresh, host, query, works):
    with running(TlsRedis) as redis:
        url = f"rediss://{host}:{redis.port}/0{query.format(ca=redis.certificate)}"
        fresh.environment["REDIS_URL"] = url
        said = shell(fresh, PUBLISH_AND_PROBE).strip()

    assert said == ("True None" if works else "False has a certificate that is not trusted")


@pytest.fixture
def foreign_worker(live, redis):
    def start(task_name):
        worker = Process(
            [sys.executable, "-c", WORKER, redis.url, task_name], live.log_dir / "other.log", env={}
        )
        live.processes.append(worker.start())
        eventually(lambda: " ready." in worker.output, "the other worker", timeout=40)
        return worker

    return start


@pytest.mark.parametrize("queues", [[], ["--queues=celery"]])
def test_another_application_and_its_settings_take_none_of_our_tasks(
    live, agent, redis, foreign_worker, queues
):
    other = foreign_worker("shop.send_mail")
    stray = {"REDIS_URL": redis.url, "CELERY_BROKER_URL": f"redis://127.0.0.1:{free_port()}"}
    client = agent.through(live.serve(**stray))
    client.create_notes(notes=[{"body": "The user is allergic to peanuts."}])
    eventually(lambda: RedisClient.from_url(redis.url).llen("heartwood"), "a waiting task")

    live.celery("worker", *queues, **stray)

    eventually(lambda: client.whoami()["pending_embeddings"] == 0, "our worker")
    assert "unregistered task" not in other.output


def test_a_worker_of_format_1_still_gets_its_tasks(live, redis, foreign_worker):
    older = foreign_worker("memory.embed_pending")

    live.serve(REDIS_URL=redis.url)

    eventually(lambda: "It ran." in older.output, "the older worker")
