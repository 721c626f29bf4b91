"""Real servers, workers and signals."""

import json
import re
import signal
import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from memory.accounts.tokens import revoke_token
from memory.models import Note
from tests.support.agents import HttpAgent, Refused
from tests.support.processes import eventually, is_listening
from tests.support.replies import ids, write
from tests.support.services import find_program

MEBIBYTE = 1024 * 1024


def test_the_quickstart_works_as_printed_and_survives_a_kill(fresh):
    find_program("curl")
    server = fresh.serve(command="quickstart")
    printed = dict(re.findall(r"^(\w+): +(\S+)$", server.output, re.MULTILINE))
    lines = re.findall(r"^curl .*$", server.output, re.MULTILINE)

    stored, recalled = (json.loads(subprocess.check_output(line, shell=True)) for line in lines)

    assert (recalled["evidence"], ids(recalled)) == ("found", [stored["note_id"]])
    with httpx2.Client(follow_redirects=True, trust_env=False) as browser:
        form = {"username": printed["Username"], "password": printed["Password"]}
        sign_in = browser.get(printed["Console"]).url
        home = browser.post(
            sign_in, data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        )
        assert home.url == printed["Console"]
    for path in [
        fresh.data_dir,
        *fresh.data_dir.glob("keys/*"),
        *fresh.data_dir.glob("*.sqlite3*"),
    ]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path

    assert fresh.manage("reset_password", "admin").stdout.startswith(printed["Console"])

    server.kill()
    again = fresh.serve(command="quickstart")
    assert "Password:" not in again.output
    assert ids(HttpAgent(printed["Token"], again.url).recall(query="peanuts")) == [
        stored["note_id"]
    ]
    for path in filter(lambda each: each.is_file(), fresh.data_dir.rglob("*")):
        assert printed["Token"].encode() not in path.read_bytes()

    taken = fresh.manage("serve", "--port", again.port, check=False)
    assert (taken.returncode, "already in use" in taken.stderr) == (1, True)


def test_two_servers_agree_at_once_and_lose_no_update(live, agent, owner):
    one, two = agent.through(live.serve()), agent.through(live.serve())
    assert ids(two.search(query="logbook")) == []
    note = write(one, "logbook")
    assert ids(two.search(query="logbook")) == [note]

    def attempt(client, tool, **arguments):
        try:
            return client.call(tool, **arguments)
        except Refused as error:
            return error.status

    def at_once(tool, count, arguments):
        with ThreadPoolExecutor(8) as pool:
            return list(
                pool.map(lambda n: attempt((one, two)[n % 2], tool, **arguments(n)), range(count))
            )

    append = {"note_id": note, "operation": "append"}
    at_once("edit_note", 40, lambda n: append | {"content": f"line {n}"})
    lines = one.get_note(note_id=note)["body"].splitlines()[1:]
    assert sorted(lines) == sorted(f"line {n}" for n in range(40))

    raced = at_once("edit_note", 4, lambda n: append | {"content": "x", "expected_revision": 41})
    assert raced.count(409) == 3
    at_once("create_note", 6, lambda n: {"body": "once", "idempotency_key": "key"})
    at_once("remember_about_user", 6, lambda n: {"fact": "Likes tea"})
    assert Note.objects.count() == 3

    one.create_notes(notes=[{"body": "The user is allergic to peanuts."}])
    eventually(lambda: two.whoami()["pending_embeddings"] == 0, "the background thread")
    one.delete_note(note_id=note)
    assert ids(two.search(query="logbook")) == []
    revoke_token(actor=owner.actor, token=agent.token)
    assert two.refused("whoami").status == 401
    live.manage("verify_chain")


def test_writes_are_kept_while_the_broker_and_the_worker_are_down(live, agent, redis):
    redis.kill()
    client = agent.through(live.serve(REDIS_URL=redis.url))

    (note,) = ids(
        client.create_notes(notes=[{"body": "The user is allergic to peanuts."}]), "notes"
    )
    assert ids(client.recall(query="peanuts")) == [note]
    assert client.whoami()["pending_embeddings"] == 1

    redis.start()
    live.celery("worker", "--pool=threads", forked=False, REDIS_URL=redis.url)
    eventually(lambda: client.whoami()["pending_embeddings"] == 0, "the worker")
    assert ids(client.recall(query="food restrictions")) == [note]


@pytest.mark.any_database
def test_size_limits_chunked_bodies_and_a_graceful_stop(live, agent):
    server = live.serve("--workers", 2)
    client = agent.through(server)

    def begin(length):
        connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
        connection.sendall(
            f"POST /api/v1/tools/create_note HTTP/1.1\r\nHost: memory.example\r\n"
            f"Authorization: Bearer {agent.secret}\r\nExpect: 100-continue\r\n"
            f"Content-Length: {length}\r\n\r\n".encode()
        )
        return connection

    with begin(17 * MEBIBYTE) as declared:
        assert declared.recv(4096).startswith(b"HTTP/1.1 413")
    assert client.post("create_note", (b" " * MEBIBYTE for _ in range(17))).status_code == 413
    assert client.post("create_note", iter([b'{"body":', b'"in chunks"}'])).status_code == 200

    body = b'{"body": "in flight"}'
    with begin(len(body)) as in_flight:
        assert in_flight.recv(4096).startswith(b"HTTP/1.1 100")
        server.popen.send_signal(signal.SIGTERM)
        eventually(lambda: _is_closed(client), "the server to stop taking requests")
        in_flight.sendall(body)
        assert in_flight.recv(4096).startswith(b"HTTP/1.1 200")
    server.popen.wait(60)
    assert not is_listening(server.port)
    assert Note.objects.count() == 2


def _is_closed(client):
    try:
        client.http.get("/healthz", timeout=1)
    except httpx2.TransportError:
        return True
    return False


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({}, "Run the migrate command"),
        ({"HEARTWOOD_RETRIEVAL_AUDIT": "maybe"}, "HEARTWOOD_RETRIEVAL_AUDIT must be on or off"),
        ({"DATABASE_URL": "mysql://user:hunter2@127.0.0.1/x"}, "DATABASE_URL must start with"),
        ({"HEARTWOOD_DATA_DIR": "/dev/null/data"}, "Set HEARTWOOD_DATA_DIR"),
    ],
)
def test_a_command_that_cannot_run_says_why_in_one_line(fresh, environment, cause):
    done = fresh.manage("create_org", "acme", check=False, **environment)

    (line,) = done.stderr.splitlines()
    assert (done.returncode, cause in line, "hunter2" in line) == (1, True, False)
