"""Receives a request's body, and refuses one that is too large before it reaches memory."""

from typing import IO

from django.conf import settings
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import Receive, Scope

from heartwood.errors import TooLarge


async def receive_body(scope: Scope, receive: Receive, spool: IO[bytes]) -> None:
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    declared = Headers(scope=scope).get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise request_too_large()
    async for chunk in Request(scope, receive).stream():
        if spool.tell() + len(chunk) > limit:
            raise request_too_large()
        spool.write(chunk)
    if not declared and spool.tell():
        # Django and DRF take a chunked request, which declares no length, to be empty.
        scope["headers"] = [*scope["headers"], (b"content-length", b"%d" % spool.tell())]
    spool.seek(0)


def request_too_large() -> TooLarge:
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    return TooLarge(f"A request may hold at most {limit >> 20} MiB. Send less at a time.")
