"""Measures work by counting it, never by timing it."""

import tracemalloc
from contextlib import contextmanager

from django.db import connection
from django.test.utils import CaptureQueriesContext


def peak_bytes(action):
    """The most that Python had allocated at once during the action."""
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def queries_of(action):
    with CaptureQueriesContext(connection) as captured:
        action()
    return [query["sql"] for query in captured]


@contextmanager
def calls_to(monkeypatch, owner, name):
    """Gives the list of each call's arguments."""
    real, calls = getattr(owner, name), []

    def counted(*arguments, **options):
        calls.append(arguments)
        return real(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, counted)
        yield calls
