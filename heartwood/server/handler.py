"""Runs Django's synchronous request handling on a fixed pool of threads, under ASGI.

Django's own ASGI handler starts a thread, and so a database connection, for every request, and
buffers streamed responses. A fixed pool keeps connections warm and bounds the work in flight.
"""

import asyncio
from collections.abc import Iterator
from functools import partial
from typing import IO

from django.core import signals
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.db import close_old_connections
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from starlette.types import Message, Receive, Scope, Send

from heartwood.server.pool import run_in_pool, run_request

CHUNK_BYTES = 128 * 1024


class PooledHandler(BaseHandler):
    def __init__(self) -> None:
        super().__init__()
        self.load_middleware()

    async def __call__(self, scope: Scope, body: IO[bytes], receive: Receive, send: Send) -> None:
        response = await run_request(partial(self._respond, scope, body))
        if isinstance(response, StreamingHttpResponse):
            await _stream(response, receive, send)
        else:
            await send(_start(response))
            await send({"type": "http.response.body", "body": response.content})

    def _respond(self, scope: Scope, body: IO[bytes]) -> HttpResponse | StreamingHttpResponse:
        signals.request_started.send(sender=type(self), scope=scope)
        response = self._response_to(scope, body)
        if isinstance(response, StreamingHttpResponse):
            close_old_connections()
            return response
        assert isinstance(response, HttpResponse)
        response.headers.setdefault("Content-Length", str(len(response.content)))
        response.close()
        return response

    def _response_to(self, scope: Scope, body: IO[bytes]) -> HttpResponseBase:
        try:
            request = ASGIRequest(scope, body)
        except (UnicodeDecodeError, ValueError):
            return HttpResponse("The request's address or headers are malformed.", status=400)
        return self.get_response(request)


async def _stream(response: StreamingHttpResponse, receive: Receive, send: Send) -> None:
    """No thread waits for the client. So a stream may keep no cursor open between its chunks."""
    disconnected = asyncio.ensure_future(receive())
    parts = iter(response)
    try:
        await send(_start(response))
        while not disconnected.done() and (chunk := await run_in_pool(_next_chunk, parts)):
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        if not disconnected.done():
            await send({"type": "http.response.body"})
    finally:
        disconnected.cancel()
        await run_in_pool(response.close)


def _next_chunk(parts: Iterator[bytes]) -> bytes:
    chunk = bytearray()
    for part in parts:
        chunk += part
        if len(chunk) >= CHUNK_BYTES:
            break
    return bytes(chunk)


def _start(response: HttpResponseBase) -> Message:
    headers = [
        (name.encode("ascii"), value.encode("latin-1")) for name, value in _headers(response)
    ]
    return {"type": "http.response.start", "status": response.status_code, "headers": headers}


def _headers(response: HttpResponseBase) -> Iterator[tuple[str, str]]:
    yield from response.items()
    for cookie in response.cookies.values():
        yield "Set-Cookie", cookie.OutputString()
