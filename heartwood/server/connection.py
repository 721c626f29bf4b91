"""Ends connections whose client has stopped sending or reading, which uvicorn would keep."""

import asyncio
import socket
from contextlib import suppress
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024
UNSENT_IN_THE_KERNEL = 32 * 1024
LOOK_SECONDS = 10.0
# A request must arrive at about 1 KB a second. The limits count slow looks in a row.
BYTES_A_LOOK = 10_000
LOOKS_FOR_A_REQUEST = 3
LOOKS_FOR_A_REPLY = 6


class WatchedConnection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Else the kernel takes megabytes at a time, and a slow reader looks like one that stopped.
        with suppress(OSError, AttributeError):
            peer = transport.get_extra_info("socket")
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, UNSENT_IN_THE_KERNEL)
        self._head_bytes: int | None = 0  # None while a body arrives.
        self._received = self._unsent = self._slow_looks = 0
        self._watch = self.loop.call_later(LOOK_SECONDS, self._look)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        super().data_received(data)
        if (self._head_bytes or 0) > MAX_HEAD_BYTES:
            self._refuse(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE)

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = self._slow_looks = 0
        super().on_message_complete()

    def resume_writing(self) -> None:
        self._slow_looks = 0
        super().resume_writing()

    def _look(self) -> None:
        self._watch = self.loop.call_later(LOOK_SECONDS, self._look)
        unsent = self.transport.get_write_buffer_size()
        if unsent:
            is_slow = unsent >= self._unsent
        else:
            is_slow = self._waits_for_a_request() and self._received < BYTES_A_LOOK
        self._slow_looks = self._slow_looks + 1 if is_slow else 0
        self._received, self._unsent = 0, unsent
        if unsent and self._slow_looks >= LOOKS_FOR_A_REPLY:
            self.transport.abort()
        elif not unsent and self._slow_looks >= LOOKS_FOR_A_REQUEST:
            self._refuse(HTTPStatus.REQUEST_TIMEOUT)

    def _waits_for_a_request(self) -> bool:
        is_idle = self.timeout_keep_alive_task is not None
        is_answering = self.cycle and not (self.cycle.more_body or self.cycle.response_complete)
        return not (is_idle or is_answering or self.flow.read_paused)

    def _refuse(self, status: HTTPStatus) -> None:
        if self.transport.is_closing():
            return
        head = f"HTTP/1.1 {status.value} {status.phrase}\r\nconnection: close\r\n"
        self.transport.write(f"{head}content-length: 0\r\n\r\n".encode())
        self.transport.close()
