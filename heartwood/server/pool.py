"""The threads that requests run on, shared so that no tenant can take them all."""

import asyncio
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager
from contextvars import ContextVar
from typing import ParamSpec, TypeVar
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import close_old_connections

P = ParamSpec("P")
T = TypeVar("T")

THREADS_A_TENANT = max(settings.REQUEST_THREADS // 2, 1)
# These cost the most memory, and compete for the interpreter.
LARGE_REQUESTS_A_TENANT = 2

_pool = ThreadPoolExecutor(settings.REQUEST_THREADS, thread_name_prefix="request")
_lanes: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
_lane: ContextVar[Sequence[asyncio.Semaphore]] = ContextVar("lane", default=())


@contextmanager
def in_lane_of(tenant: Hashable, *, is_large: bool) -> Iterator[None]:
    """Inside, work for the pool waits for the tenant's own earlier work, without a thread."""
    widths = {"large": LARGE_REQUESTS_A_TENANT} if is_large else {}
    widths["any"] = THREADS_A_TENANT
    entered = _lane.set(
        [_lanes.setdefault((tenant, size), asyncio.Semaphore(n)) for size, n in widths.items()]
    )
    try:
        yield
    finally:
        _lane.reset(entered)


async def run_in_pool(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run database code from async code, with the connection clean-up that a request gets."""

    def run() -> T:
        close_old_connections()
        try:
            return function(*args, **kwargs)
        finally:
            close_old_connections()

    return await run_request(run)


async def run_request(function: Callable[[], T]) -> T:
    """For a function that sends Django's request signals, which do that clean-up."""
    async with AsyncExitStack() as places:
        for semaphore in _lane.get():
            await places.enter_async_context(semaphore)
        return await asyncio.get_running_loop().run_in_executor(_pool, function)
