"""The HTTP side of /mcp: who is calling, and from where. The SDK then speaks the protocol."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import IO, Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http.request import split_domain_port, validate_host
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types import INVALID_REQUEST, PARSE_ERROR
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from heartwood.errors import Forbidden, Invalid, Refusal, TooLarge
from heartwood.management.bridge import NO_BATCHES
from heartwood.server.pool import run_in_pool
from memory.api.views import parse_json
from memory.authentication import END_USER_HEADER, authenticate
from memory.mcp.catalog import listings
from memory.mcp.challenge import Caller, InsufficientScope
from memory.mcp.server import server_for
from memory.tools.metering import NO_TOOL, Meter
from memory.tools.tool import database_faults_as_unavailable

MAX_ENVELOPE_BYTES = 256 * 1024


class Endpoint:
    """Stateless streamable HTTP. Nothing outlives a request, so any worker can take the next."""

    def __init__(self, run: Callable[..., Awaitable[Any]] = run_in_pool) -> None:
        self._run = run

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        await self._run(listings)
        yield

    async def __call__(self, scope: Scope, body: IO[bytes], receive: Receive, send: Send) -> None:
        respond, envelope = await self._run(self._admit, scope, body)
        unread = [{"type": "http.request", "body": envelope}]

        async def receive_envelope() -> Message:
            return unread.pop() if unread else await receive()

        async def send_uncached(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        await respond(scope, receive_envelope, send_uncached)

    def _admit(self, scope: Scope, body: IO[bytes]) -> tuple[ASGIApp, bytes]:
        """What answers this request, and the body that it is to read."""
        meter, headers = Meter(), Headers(scope=scope)
        caller = Caller.of(scope.get("scheme", "http"), headers)

        def refuse(refusal: Refusal) -> tuple[ASGIApp, bytes]:
            meter.stop(NO_TOOL, refusal.status)
            return JSONResponse(refusal.as_json(), refusal.status, caller.headers_for(refusal)), b""

        try:
            _refuse_foreign_origin(headers)
            with database_faults_as_unavailable():
                end_users = headers.getlist(END_USER_HEADER)
                access = authenticate(caller.authorization, end_users, digest_of=caller.digest_of)
        except Refusal as refusal:
            return refuse(refusal)
        try:
            message = parse_json(body.read())
            caller.require_scope(access, message)
            envelope, arguments = _lift_arguments(message)
        except InsufficientScope as refusal:
            return refuse(refusal)
        except Refusal as refusal:
            return _protocol_error(PARSE_ERROR, refusal), b""
        if isinstance(message, list):
            return _protocol_error(INVALID_REQUEST, Invalid(NO_BATCHES)), b""

        manager = StreamableHTTPSessionManager(
            server_for(access, arguments, self._run),
            stateless=True,
            json_response=True,
            max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        )

        async def respond(*request: Any) -> None:
            async with manager.run():
                await manager.handle_request(*request)

        return respond, envelope


def _refuse_foreign_origin(headers: Headers) -> None:
    """Only browsers send an Origin. A page from another site may not call, whatever it holds."""
    origin = headers.get("origin")
    if origin is None:
        return
    public = urlsplit(settings.PUBLIC_URL)
    own = [f"{public.scheme}://{public.netloc}".lower()]
    host = headers.get("host", "").lower()
    # A name that has been pointed at this server by DNS rebinding is not among the allowed hosts.
    if validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        own += [f"http://{host}", f"https://{host}"]
    if origin.lower() not in own:
        raise Forbidden("A web page from another origin may not call this server.")


def _protocol_error(code: int, refusal: Refusal) -> JSONResponse:
    error = {"code": code, "message": refusal.message}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, refusal.status)


def _lift_arguments(message: object) -> tuple[bytes, object]:
    """Split a message into its envelope and a tool's arguments.

    The arguments go round the SDK, so that a tool judges exactly what it would get over REST.
    The SDK would refuse some, such as text with half an emoji, in words that help no model.
    """
    arguments = None
    match message:
        case {"method": "tools/call", "params": dict(params)}:
            arguments = params.pop("arguments", None)
    try:
        envelope = json.dumps(message).encode()
    except RecursionError:
        raise Invalid("The request's JSON is nested too deeply.") from None
    # The SDK parses it on the event loop, for which every request waits.
    if len(envelope) > MAX_ENVELOPE_BYTES:
        raise TooLarge("Apart from a tool's arguments, a message may hold at most 256 KiB.")
    return envelope, arguments
