"""SQLite stores any bytes in a text column, and its driver then fails the whole query."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import OperationalError, connection

from audit.proof.faults import Fault

Result = TypeVar("Result")


def with_bad_text_as_fault(check: Callable[[], Result]) -> Result:
    """Run a check. If it meets text that is not UTF-8, run it again so that it can say where.

    Only the second run replaces the bad bytes, because decoding in Python slows every row.
    """
    try:
        return check()
    except OperationalError as error:
        if not str(error).startswith("Could not decode to UTF-8"):
            raise
        close_cursors(error)

    with replacing_bad_text():
        check()
    raise Fault("The database was changed: it holds text that is not UTF-8.")


@contextmanager
def replacing_bad_text() -> Iterator[None]:
    if connection.vendor != "sqlite":
        yield
        return
    connection.ensure_connection()
    driver = connection.connection
    strict, driver.text_factory = driver.text_factory, lambda raw: raw.decode(errors="replace")
    try:
        yield
    finally:
        driver.text_factory = strict


def close_cursors(error: BaseException) -> None:
    """A traceback keeps a half-read `iterator()` open, at times for longer than its connection."""
    traceback.clear_frames(error.__traceback__)
