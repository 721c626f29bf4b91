"""Runs Django's synchronous request handling on a fixed pool of threads, under ASGI.

Django's own ASGI handler starts a thread, and so a database connection, for every request, and
buffers streamed responses. A fixed pool keeps connections warm and bounds the work in flight.
"""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, ParamSpec, TypeVar

from django.conf import settings
from django.core import signals
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.db import close_old_connections
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from starlette.types import Message, Scope, Send

P = ParamSpec("P")
T = TypeVar("T")

_pool = ThreadPoolExecutor(settings.REQUEST_THREADS, thread_name_prefix="request")


async def run_in_pool(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run database code from async code, with the connection clean-up that a request gets."""

    def run() -> T:
        close_old_connections()
        try:
            return function(*args, **kwargs)
        finally:
            close_old_connections()

    return await asyncio.get_running_loop().run_in_executor(_pool, run)


class PooledHandler(BaseHandler):
    def __init__(self) -> None:
        super().__init__()
        self.load_middleware()

    async def __call__(self, scope: Scope, body: IO[bytes], send: Send) -> None:
        loop = asyncio.get_running_loop()

        def send_and_wait(message: Message) -> None:
            async def deliver() -> None:
                await send(message)

            asyncio.run_coroutine_threadsafe(deliver(), loop).result()

        for message in await loop.run_in_executor(_pool, self._respond, scope, body, send_and_wait):
            await send(message)

    def _respond(
        self, scope: Scope, body: IO[bytes], send_and_wait: Callable[[Message], None]
    ) -> list[Message]:
        """Return the messages that are still to be sent. A stream is sent from this thread."""
        signals.request_started.send(sender=type(self), scope=scope)
        response = self._response_to(scope, body)
        try:
            if not isinstance(response, StreamingHttpResponse):
                assert isinstance(response, HttpResponse)
                response.headers.setdefault("Content-Length", str(len(response.content)))
                return [_start(response), {"type": "http.response.body", "body": response.content}]
            send_and_wait(_start(response))
            for chunk in response:
                send_and_wait({"type": "http.response.body", "body": chunk, "more_body": True})
            return [{"type": "http.response.body"}]
        finally:
            response.close()

    def _response_to(self, scope: Scope, body: IO[bytes]) -> HttpResponseBase:
        try:
            request = ASGIRequest(scope, body)
        except (UnicodeDecodeError, ValueError):
            return HttpResponse("The request's address or headers are malformed.", status=400)
        return self.get_response(request)


def _start(response: HttpResponseBase) -> Message:
    headers = [
        (name.encode("ascii"), value.encode("latin-1")) for name, value in _headers(response)
    ]
    return {"type": "http.response.start", "status": response.status_code, "headers": headers}


def _headers(response: HttpResponseBase) -> Iterator[tuple[str, str]]:
    yield from response.items()
    for cookie in response.cookies.values():
        yield "Set-Cookie", cookie.OutputString()
