"""Clients that stop sending or reading are cut off, and slow ones that go on are not."""

import asyncio
import socket
import threading
import time

import pytest
import uvicorn

from heartwood.server import connection
from tests.support.processes import eventually

pytestmark = [pytest.mark.any_database, pytest.mark.slow]

LOOK = 0.05
POST = b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n"


async def application(scope, receive, send):
    while scope["path"] == "/" and (await receive()).get("more_body"):
        pass
    await asyncio.sleep(20 * LOOK if scope["path"] == "/slow" else 0)
    await send({"type": "http.response.start", "status": 200})
    await send(
        {"type": "http.response.body", "body": bytes(20_000_000 * (scope["path"] == "/large"))}
    )


@pytest.fixture
def served(monkeypatch):
    """A client's socket, and the server's set of open connections."""
    monkeypatch.setattr(connection, "LOOK_SECONDS", LOOK)
    config = uvicorn.Config(
        application,
        http=connection.WatchedConnection,
        lifespan="off",
        log_config=None,
        timeout_keep_alive=600,
    )
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        eventually(lambda: server.started)
        with socket.create_connection(listener.getsockname(), timeout=90) as client:
            yield client, server.server_state.connections
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nHo", POST % 100 + b"half"])
def test_a_half_sent_request_times_out(served, sent):
    client, _ = served
    client.sendall(sent)

    assert client.makefile("rb").read().startswith(b"HTTP/1.1 408")


def test_a_drip_does_not_keep_a_connection_open(served):
    client, _ = served
    client.sendall(POST % 10**6)

    def drip():
        for _ in range(5000):
            client.sendall(b"x")
            time.sleep(LOOK / 5)

    with pytest.raises(ConnectionError):
        drip()


def test_endless_headers_are_refused(served):
    client, _ = served
    client.sendall(b"GET / HTTP/1.1\r\nX: " + b"x" * connection.MAX_HEAD_BYTES)

    assert client.recv(100).startswith(b"HTTP/1.1 431")


def test_a_reader_that_stops_is_dropped(served):
    client, connections = served
    client.sendall(b"GET /large HTTP/1.1\r\nHost: x\r\n\r\n")
    assert client.recv(12) == b"HTTP/1.1 200"

    eventually(lambda: not connections, "the server to drop it")


def test_a_slow_reader_does_not_hide_behind_the_kernels_buffer(served):
    client, connections = served
    client.sendall(b"GET /large HTTP/1.1\r\nHost: x\r\n\r\n")
    client.recv(12)
    (server_side,) = connections
    peer = server_side.transport.get_extra_info("socket")

    assert (
        peer.getsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT)
        == connection.UNSENT_IN_THE_KERNEL
    )


def test_a_slow_answer_and_an_idle_connection_are_left_alone(served):
    client, _ = served
    for path in (b"/slow", b"/"):
        client.sendall(b"GET %s HTTP/1.1\r\nHost: x\r\n\r\n" % path)
        time.sleep(30 * LOOK)
        assert client.recv(1000).startswith(b"HTTP/1.1 200")
