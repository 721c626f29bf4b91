"""The ASGI application: start-up and shutdown, the size limit, and routing."""

import asyncio
import gc
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Protocol

from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from heartwood import background
from heartwood.errors import Refusal, Unavailable
from heartwood.server import server_starting, server_stopping
from heartwood.server.body import receive_body
from heartwood.server.handler import PooledHandler, run_in_pool

SPOOL_BYTES = 2 * 1024 * 1024


class Mount(Protocol):
    """An application beside Django's. It gets each request with the body already received."""

    def lifespan(self) -> AbstractAsyncContextManager[object]: ...

    async def __call__(self, scope: Scope, body: IO[bytes], send: Send) -> None: ...


class Application:
    def __init__(self, mounts: Mapping[str, Mount]) -> None:
        self._django = PooledHandler()
        self._mounts = mounts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await Router(lifespan=self._lifespan).lifespan(scope, receive, send)
            return
        handler = self._mounts.get(scope["path"].rstrip("/"), self._django)
        with SpooledTemporaryFile(SPOOL_BYTES) as body:
            try:
                await receive_body(scope, receive, body)
            except ClientDisconnect:
                return
            except Refusal as refusal:
                await _refuse(refusal, scope, receive, send)
            except OSError:
                no_room = Unavailable("The server has no room for the request. Try again later.")
                await _refuse(no_room, scope, receive, send)
            else:
                await handler(scope, body, send)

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
            yield


async def _refuse(refusal: Refusal, scope: Scope, receive: Receive, send: Send) -> None:
    await JSONResponse(refusal.as_json(), refusal.status)(scope, receive, send)
