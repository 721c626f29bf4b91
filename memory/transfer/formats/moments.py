"""Dates and times as people and spreadsheets write them. An ambiguous one is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from enum import StrEnum

from dateutil import parser

from heartwood.errors import Invalid
from heartwood.unicode import normalized
from memory.notes.revisions import YEARS
from memory.text.paths import DAY_IN_FOLDERS, DAY_IN_NAME, plain_name
from memory.transfer.formats.records import quoted

MAX_CHARS = 80

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2}) ?([./-]) ?(\d{1,2}) ?\2 ?(\d{4}|\d{2})(?!\d)")
_YEAR_FIRST = re.compile(r"^(\d{4}) ?[./年-] ?(\d{1,2}) ?[./月-] ?(\d{1,2})日?")
_UNAMBIGUOUS = re.compile(
    r"^\d{4}-\d\d?-|^\d{8}($|[T ])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.I
)
# dateutil reads "UTC+2" as POSIX does, two hours behind. People mean ahead.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-]\d)", re.IGNORECASE)
_ZONE_IN_BRACKETS = re.compile(r"(?:(?<=:\d\d )|(?<=[AP]M ))\(((?:UTC|GMT)[\d:+-]*)\)$")
_DOT_IN_TIME = re.compile(r"(?<=[ T]\d\d)\.(?=\d\d$)")
_ZONE_HOURS = {"CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7}
# A part that a date lacks is taken from the default, so two defaults reveal it.
_DEFAULTS = datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC)

_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*", re.IGNORECASE)


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


class _Years(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """dateutil's own window of a hundred years moves with the clock."""
        return year if century_specified or year >= 100 else year + (1900 if year >= 69 else 2000)


class NotADate(Invalid):
    pass


def order_shown_by(texts: Iterable[str]) -> DateOrder | None:
    """One date such as 25/03/2026 settles the order for the rest of its file."""
    matches = filter(None, (_YEAR_LAST.search(text[:MAX_CHARS]) for text in texts))
    orders = {_only_order(int(match[1]), int(match[3])) for match in matches} - {None}
    return orders.pop() if len(orders) == 1 else None


def read_moment(text: str, order: DateOrder | None) -> datetime:
    """As in the API, a date alone is its midnight, and a time without a zone is UTC."""
    text = " ".join(normalized("NFKC", text).split()).strip("[]'")
    try:
        moment = _parse(text, order) if len(text) <= MAX_CHARS else None
        if moment and moment.year in YEARS:
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        pass
    raise NotADate(f"{quoted(text)} is not a whole date. Write it as 2026-03-01 or 1 March 2026.")


def is_a_day(name: str) -> bool:
    """Whether a name is a date and nothing else but its weekday, as a daily note's is."""
    rest, dates = DAY_IN_NAME.subn("", name, count=1)
    return bool(dates) and not _WEEKDAY.sub("", rest).strip(" ,_-()")


def day_in_path(path: str, order: DateOrder | None) -> date | None:
    """The day in a file's name, or in folders such as 2026/03/04.md. It refuses an unclear one."""
    if named := DAY_IN_NAME.search(plain_name(path.rpartition("/")[2])):
        text = named[0].replace("_", "-")
    elif folders := DAY_IN_FOLDERS.search(path):
        text = "-".join(folders.groups())
    else:
        return None
    with suppress(NotADate):
        return read_moment(text, order).date()
    return None


def _parse(text: str, order: DateOrder | None) -> datetime | None:
    if re.fullmatch(r"[12]\d{9}(\.\d+)?|1\d{12}", text):
        is_milliseconds = text.isdecimal() and len(text) == 13
        return datetime.fromtimestamp(float(text) / (1000 if is_milliseconds else 1), UTC)
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        raise Invalid(
            f"{quoted(text)} looks like a spreadsheet's day number. Format the column as dates."
        )
    text = _ZONE_IN_BRACKETS.sub(r"\1", _DOT_IN_TIME.sub(":", text))
    with suppress(ValueError):
        # This takes any character between a date and a time, even the sign of an offset.
        if re.match(r"\d{4}-?\d\d-?\d\d($|[T ])", text):
            return datetime.fromisoformat(text)
    text = _ZONE_BEFORE_OFFSET.sub("", _YEAR_FIRST.sub(r"\1-\2-\3 ", text))
    if year_last := _YEAR_LAST.search(text):
        order = _order_of(year_last, order)
    elif not _UNAMBIGUOUS.search(text):
        return None
    day_first = bool(year_last) and order is DateOrder.DAY_FIRST
    first, second = (
        parser.parse(text, _Years(dayfirst=day_first), default=each, tzinfos=_offset)
        for each in _DEFAULTS
    )
    return first if first == second else None


def _order_of(match: re.Match[str], given: DateOrder | None) -> DateOrder | None:
    first, separator, second = int(match[1]), match[2], int(match[3])
    if max(first, second) > 31:
        raise ValueError("dateutil would take it for the year.")
    if len(match[4]) == 2 and separator == "-" and given is None:
        raise Invalid(f"{quoted(match[0])} does not show which part is the year. Write it out.")
    # Whoever writes dates with dots puts the day first.
    order = (
        _only_order(first, second) or given or (DateOrder.DAY_FIRST if separator == "." else None)
    )
    if order is None and first != second:
        raise Invalid(
            f"{quoted(match[0])} may have the day or the month first. "
            "Write it as year-month-day, or choose a date order."
        )
    return order


def _only_order(first: int, second: int) -> DateOrder | None:
    if first > 12:
        return DateOrder.DAY_FIRST
    return DateOrder.MONTH_FIRST if second > 12 else None


def _offset(name: str | None, seconds: int | None) -> int:
    """Left to itself, dateutil reads a zone's name by the host's zone, or ignores it."""
    if seconds is not None or name is None:
        return seconds or 0
    if name not in _ZONE_HOURS:
        raise Invalid(f"The time zone {quoted(name)} is not clear. Give an offset such as +01:00.")
    return _ZONE_HOURS[name] * 3600
