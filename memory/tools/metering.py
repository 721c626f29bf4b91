"""Counts the calls that either front answers, for `/metrics`."""

import time
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from prometheus_client import Counter, Histogram

from heartwood.metrics import counters

# For a call that names no tool that exists, or is refused before its tool is known.
NO_TOOL = "none"

_calls = Counter("heartwood_calls", "Calls.", ["tool", "status"], registry=counters)
_seconds = Histogram(
    "heartwood_call_seconds", "A call's time, once it has a thread.", ["tool"], registry=counters
)
_retrievals = Counter(
    "heartwood_retrievals",
    "What recalls and searches said of their results.",
    ["tool", "evidence", "support"],
    registry=counters,
)


class Meter:
    """Make it when the call starts."""

    def __init__(self) -> None:
        self._started = time.perf_counter()

    def stop(self, tool: str, status: int, reply: Mapping[str, Any] = {}) -> None:
        if not settings.METRICS_TOKEN:
            return
        _calls.labels(tool, status).inc()
        _seconds.labels(tool).observe(time.perf_counter() - self._started)
        if tool in ("recall", "search") and status == 200:
            _retrievals.labels(tool, reply["evidence"], reply["support"]).inc()
