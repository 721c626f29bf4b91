"""On a real server with few threads, one client's requests leave room for everyone else."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import httpx2
import pytest
from django.db import transaction

from memory.index.versions import advance
from memory.models import Passage
from tests.support.replies import write


def paused(stack, server, request):
    client = stack.enter_context(socket.socket())
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    client.settimeout(90)
    client.connect(("127.0.0.1", server.port))
    client.sendall(request.encode())
    return client


def test_paused_downloads_hold_no_thread_and_go_on_afterwards(live, owner, agent, outsider):
    agent.create_notes(notes=[{"body": os.urandom(200).hex()} for _ in range(500)])
    server = live.serve(
        HEARTWOOD_THREADS=2, HEARTWOOD_DATABASE_POOL=3, HEARTWOOD_MODEL=live.log_dir
    )
    cookie = f"sessionid={owner.console().cookies['sessionid'].value}; csrftoken={'x' * 32}"
    rest = f" HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nX-CSRFToken: {'x' * 32}\r\n"
    requests = [
        f"GET /static/admin/js/vendor/xregexp/xregexp.js{rest}\r\n",
        f"POST /console/import-export/download/{rest}Cookie: {cookie}\r\n\r\n",
    ]

    with ExitStack() as stack:
        clients = [paused(stack, server, request) for request in requests * 4]
        assert {client.recv(12) for client in clients} == {b"HTTP/1.1 200"}

        assert server.is_ready()
        assert outsider.agent().through(server).recall(query="anything")["evidence"] == "missing"
        head, _, body = clients[1].makefile("rb").read().partition(b"\r\n\r\n")
        assert b"content-length: %d" % len(body) in head.lower()


@pytest.mark.any_database
@pytest.mark.parametrize(
    "header", ["", "Authorization: Bearer unknown\r\n", "Cookie: sessionid=x\r\n"]
)
def test_a_strangers_large_body_is_refused_unread(live, header):
    request = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\n{header}Content-Length: 9000000\r\n\r\n"

    with ExitStack() as stack:
        assert paused(stack, live.serve(), request).recv(12) == b"HTTP/1.1 401"


@pytest.mark.any_database
def test_a_client_that_sends_all_before_it_reads_still_gets_the_refusal(live):
    server = live.serve()

    for path, headers, status in [
        ("/api/v1/tools/create_note", {}, 401),
        ("/console/notes/new/", {}, 303),
        ("/console/notes/new/", {"HX-Request": "true"}, 401),
    ]:
        with closing(HTTPConnection("127.0.0.1", server.port, timeout=90)) as client:
            client.request("POST", path, bytes(15_000_000), headers | {"Connection": "close"})
            assert client.getresponse().status == status


def test_one_organizations_waiting_calls_leave_threads_for_others(live, owner, outsider):
    server = live.serve(HEARTWOOD_THREADS=4)
    agents = [owner.agent().through(server) for _ in range(8)]
    other = outsider.agent().through(server)
    for each in (*agents, other):
        each.whoami()

    note, cookies = (
        write(agents[0], "Opening it writes a chain row."),
        {"sessionid": owner.console().cookies["sessionid"].value},
    )
    browser = httpx2.Client(base_url=server.url, cookies=cookies, timeout=90, trust_env=False)

    with ThreadPoolExecutor(12) as pool:
        with transaction.atomic():
            advance(owner.access.spaces[0].id)
            writes = [pool.submit(write, each, "It waits for the lock.") for each in agents]
            writes += [pool.submit(browser.get, f"/console/notes/{note}/") for _ in range(4)]
            for _ in range(30):
                assert other.whoami()["pending_embeddings"] == 0
            assert not any(each.done() for each in writes[:8])
        assert len({each.result() for each in writes}) == 12


def test_appends_through_two_servers_are_all_kept(live, owner, agent):
    body = "\n\n".join(f"Paragraph {n} says which queue worker takes the job." for n in range(40))
    note, servers = write(agent, body), [live.serve(), live.serve()]
    agents = [owner.agent().through(servers[number % 2]) for number in range(12)]

    def append(number):
        agents[number].edit_note(
            note_id=note, operation="append", content=f"\nFinished {number}." + " Well done." * 5
        )

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(append, range(12)))

    text = agent.get_note(note_id=note)["body"]
    assert text.count("Finished") == 12
    edited, copy = (
        list(
            Passage.objects.filter(note_id=each)
            .order_by("start")
            .values_list("start", "end", "terms")
        )
        for each in (note, write(agent, text))
    )
    assert edited == copy
