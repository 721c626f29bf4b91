"""Clients that stop reading, or stop sending."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from django.urls import reverse

from benchmarks.neighbours.trial import Input, Scene

HOLD_SECONDS = 3
LARGE_FILE = "/static/admin/js/vendor/xregexp/xregexp.js"


def _holding(
    scene: Scene, count: int, request: bytes, *, starts: bytes = b""
) -> Callable[[], None]:
    def hold() -> None:
        with ExitStack() as stack:
            clients = [stack.enter_context(socket.socket()) for _ in range(scene.scaled(count))]
            for client in clients:
                client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
                client.settimeout(60)
                client.connect(("127.0.0.1", scene.server.port))
                with suppress(ConnectionError):  # A refusal may come first.
                    client.sendall(request)
            for client in clients if starts else ():
                if not client.recv(100).startswith(starts):
                    raise RuntimeError("The download did not start.")
            time.sleep(HOLD_SECONDS)

    return hold


def paused_static_files(scene: Scene) -> Callable[[], object]:
    request = f"GET {LARGE_FILE} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    return _holding(scene, 160, request.encode(), starts=b"HTTP/1.1 200")


def paused_exports(scene: Scene) -> Callable[[], object]:
    tenant = scene.tenant()
    tenant.client().store([{"body": os.urandom(200).hex()} for _ in range(1500)])
    request = (
        f"POST {reverse('admin:transfer_download')} HTTP/1.1\r\nHost: localhost\r\n"
        f"Cookie: {tenant.cookie()}\r\nX-CSRFToken: {'x' * 32}\r\nContent-Length: 0\r\n\r\n"
    )
    return _holding(scene, 20, request.encode(), starts=b"HTTP/1.1 200")


def half_sent_heads(scene: Scene) -> Callable[[], object]:
    return _holding(
        scene, 500, b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nX-Half: " + b"x" * 50_000
    )


def half_sent_bodies(scene: Scene) -> Callable[[], object]:
    head = (
        b"POST /api/v1/tools/recall HTTP/1.1\r\nHost: localhost\r\nContent-Length: 4000000\r\n\r\n"
    )
    return _holding(scene, 500, head + b" " * 2_000_000)


INPUTS: list[Input] = [paused_static_files, paused_exports, half_sent_heads, half_sent_bodies]
