"""Log formatting that keeps users' text out of logs."""

import logging
import traceback
from typing import Any


class TextFreeFormatter(logging.Formatter):
    """Shows where an exception arose and its class, but not its message.

    Database drivers and parsers quote the values that they choke on, and those may be the words
    of a note or a query.
    """

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatException(self, exc_info: Any) -> str:
        sections = []
        seen = set()
        error = exc_info[1]
        while error is not None and id(error) not in seen:
            seen.add(id(error))
            frames = "".join(traceback.format_tb(error.__traceback__))
            sections.append(f"Traceback (most recent call last):\n{frames}{describe(error)}")
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        return "\nwhich led to\n".join(reversed(sections))


class AddressFreeFilter(logging.Filter):
    """Puts a request's route in place of its address.

    An address may hold an end user's ID or a one-time link, and Django logs it with every 5xx.
    """

    def filter(self, record: logging.LogRecord) -> bool:
        match = getattr(getattr(record, "request", None), "resolver_match", None)
        route = f"/{match.route}" if match else "(an address)"
        if isinstance(record.args, tuple):
            record.args = tuple(route if str(arg).startswith("/") else arg for arg in record.args)
        return True


def describe(error: BaseException) -> str:
    """An exception's class, with its standard code where it has one."""
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    for attribute in ("sqlstate", "sqlite_errorname", "strerror"):
        if code := getattr(error, attribute, None):
            return f"{name} ({code})"
    return name
