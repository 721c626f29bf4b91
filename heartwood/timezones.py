"""The names of time zones."""

from functools import cache
from zoneinfo import available_timezones


@cache
def _by_lower_case() -> dict[str, str]:
    # "localtime" is whichever zone the server's machine is set to.
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime"})}


def timezone_names() -> list[str]:
    return list(_by_lower_case().values())


def timezone_named(name: str) -> str | None:
    """Its proper spelling, if there is such a zone."""
    return _by_lower_case().get(name.strip().lower().replace(" ", "_"))
