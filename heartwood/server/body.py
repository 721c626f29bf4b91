"""Receives a request's body, and refuses one that is too large before it reaches memory."""

import asyncio
from contextlib import suppress
from typing import IO

from django.conf import settings
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import Receive, Scope

from heartwood.errors import TooLarge, Unauthenticated

# More than any form takes that needs no sign-in. A larger body waits on disk.
SMALL_BYTES = 64 * 1024
DISCARD_SECONDS = 5


async def receive_body(
    scope: Scope, receive: Receive, spool: IO[bytes], *, from_stranger: bool
) -> None:
    def admit(size: int) -> None:
        if size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise request_too_large()
        if size > SMALL_BYTES and from_stranger:
            raise Unauthenticated("Send a valid token, or sign in again, and then repeat this.")

    declared = Headers(scope=scope).get("content-length", "")
    if declared.isdecimal():
        admit(int(declared))
    async for chunk in Request(scope, receive).stream():
        admit(spool.tell() + len(chunk))
        spool.write(chunk)
    if not declared and spool.tell():
        # Django and DRF take a chunked request, which declares no length, to be empty.
        scope["headers"] = [*scope["headers"], (b"content-length", b"%d" % spool.tell())]


async def discard_body(receive: Receive) -> None:
    """A client that sends all before it reads would otherwise get a reset, and not the refusal."""
    with suppress(TimeoutError):
        async with asyncio.timeout(DISCARD_SECONDS):
            while (await receive()).get("more_body"):
                pass


def request_too_large() -> TooLarge:
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    return TooLarge(f"A request may hold at most {limit >> 20} MiB. Send less at a time.")
