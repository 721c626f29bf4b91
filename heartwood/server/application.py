"""The ASGI application: start-up and shutdown, admission, and routing."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from http import HTTPStatus
from tempfile import SpooledTemporaryFile
from typing import IO, Protocol

from django.conf import settings
from django.urls import reverse
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from heartwood import background
from heartwood.console.pages import is_large_page
from heartwood.errors import Refusal, Unauthenticated, Unavailable
from heartwood.server import server_starting, server_stopping
from heartwood.server.body import SMALL_BYTES, discard_body, receive_body
from heartwood.server.handler import PooledHandler
from heartwood.server.pool import in_lane_of, run_in_pool
from heartwood.server.tenants import Tenants

# A recall gives up the interpreter dozens of times, and waits this long for a busy thread each
# time. Python's default is 5 ms.
SWITCH_SECONDS = 0.0005


class Mount(Protocol):
    """An application beside Django's. It gets each request with the body already received."""

    def lifespan(self) -> AbstractAsyncContextManager[object]: ...

    async def __call__(
        self, scope: Scope, body: IO[bytes], receive: Receive, send: Send
    ) -> None: ...


class Application:
    def __init__(self, mounts: Mapping[str, Mount], tenants: Tenants) -> None:
        self._tenants = tenants
        self._django = PooledHandler()
        self._mounts = mounts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await Router(lifespan=self._lifespan).lifespan(scope, receive, send)
            return
        handler = self._mounts.get(scope["path"].rstrip("/"), self._django)
        tenant = await self._tenants.of(scope)
        with SpooledTemporaryFile(SMALL_BYTES) as body:
            try:
                await receive_body(scope, receive, body, from_stranger=tenant.is_stranger)
            except ClientDisconnect:
                return
            except Refusal as refusal:
                await _refuse(refusal, scope, receive, send)
            except OSError:
                no_room = Unavailable("The server has no room for the request. Try again later.")
                await _refuse(no_room, scope, receive, send)
            else:
                # A small upload may unpack to a large one.
                is_upload = Headers(scope=scope).get("content-type", "").startswith("multipart/")
                is_large = is_upload or body.tell() > SMALL_BYTES or is_large_page(scope["path"])
                with in_lane_of(tenant, is_large=is_large):
                    body.seek(0)
                    await handler(scope, body, receive, send)

    @asynccontextmanager
    async def _lifespan(self, _: object) -> AsyncIterator[None]:
        await run_in_pool(server_starting.send, sender=type(self))
        async with AsyncExitStack() as stack:
            stack.push_async_callback(asyncio.to_thread, background.stop, background.start())
            stack.push_async_callback(run_in_pool, server_stopping.send, sender=type(self))
            for mount in self._mounts.values():
                await stack.enter_async_context(mount.lifespan())
            # Else each full collection would walk every imported module, and stall a request.
            gc.freeze()
            sys.setswitchinterval(SWITCH_SECONDS)
            yield


async def _refuse(refusal: Refusal, scope: Scope, receive: Receive, send: Send) -> None:
    response: Response = JSONResponse(refusal.as_json(), refusal.status, refusal.headers())
    is_page = scope["path"].startswith(reverse("admin:index"))
    # On a 401, htmx leaves the page as it is, with what was typed in it.
    if (
        isinstance(refusal, Unauthenticated)
        and is_page
        and "hx-request" not in Headers(scope=scope)
    ):
        response = RedirectResponse(f"{reverse(settings.LOGIN_URL)}?ended=1", HTTPStatus.SEE_OTHER)
    headers = [*response.raw_headers, (b"connection", b"close")]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    await discard_body(receive)
    await send({"type": "http.response.body"})
