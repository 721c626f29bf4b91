"""Finds the days, months and years that a query names. Dates are English or ISO 8601, in UTC."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

MONTHS = (
    "january february march april may june july august september october november december".split()  # noqa: SIM905
)
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, start=1)}

_MONTH = rf"(?P<month>{'|'.join([*MONTHS, 'sept', *_MONTH_NUMBERS])})\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
# Most precise first: each takes its words out of the query.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"\b(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?!\d)",
        rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}",
        rf"\b(?:in|during|of|last) {_MONTH}",
        rf"\b(?:in|during|of) {_YEAR}",
    )
]
_RELATIVE = re.compile(r"\b(?:today|yesterday|(?:this|last) (?:week|month|year))\b")


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime


def named_periods(query: str, now: datetime) -> tuple[list[Period], str]:
    """The periods, and the rest of the query."""
    text = " ".join(query.lower().split())
    now = now.astimezone(UTC)
    periods = [_relative(phrase, now) for phrase in _RELATIVE.findall(text)]
    for pattern in _PATTERNS:
        for match in pattern.finditer(text):
            try:
                periods.append(_absolute(match.groupdict(), now))
            except ValueError:  # No such date, as with 31 February.
                continue
        text = pattern.sub("|", text)
    return periods, _RELATIVE.sub("|", text)


def _absolute(parts: dict[str, str], now: datetime) -> Period:
    month = parts.get("month")
    month_number = (_MONTH_NUMBERS.get(month[:3]) or int(month)) if month else None
    day = int(parts["day"]) if parts.get("day") else None
    if parts.get("year"):
        return _period(int(parts["year"]), month_number, day)
    # Without a year, it is the latest one that has begun.
    this_year = _period(now.year, month_number, day)
    return this_year if this_year.start <= now else _period(now.year - 1, month_number, day)


def _relative(phrase: str, now: datetime) -> Period:
    today = _period(now.year, now.month, now.day)
    match phrase.split():
        case ["today"]:
            return today
        case ["yesterday"]:
            return Period(today.start - timedelta(days=1), today.start)
        case [which, "week"]:
            monday = today.start - timedelta(days=now.weekday() + 7 * (which == "last"))
            return Period(monday, monday + timedelta(days=7))
        case [which, "month"]:
            within = now - timedelta(days=now.day) if which == "last" else now
            return _period(within.year, within.month)
        case _:
            return _period(now.year - phrase.startswith("last"))


def _period(year: int, month: int | None = None, day: int | None = None) -> Period:
    if month is None:
        return Period(datetime(year, 1, 1, tzinfo=UTC), datetime(year + 1, 1, 1, tzinfo=UTC))
    start = datetime(year, month, day or 1, tzinfo=UTC)
    if day is None:
        return Period(start, (start + timedelta(days=31)).replace(day=1))
    return Period(start, start + timedelta(days=1))
