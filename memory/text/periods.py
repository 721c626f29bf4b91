"""Finds the periods that a query names, and takes their words out of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

from memory.text import calendar, time_phrases

MOST_PERIODS = 8

_HINT = re.compile(
    r"\d|day|night|week|month|quarter|year|hour|minute|morning|noon|evening|tomorrow|recent|lately"
    rf"|\b(?:{'|'.join(name[:3] for name in calendar.MONTHS)})"
)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|`[^`]*`')
PAST_TENSE = re.compile(r"\b(?:did|was|were|happened)\b", re.IGNORECASE)
_FUTURE_TENSE = re.compile(
    r"\b(?:will|going to|upcoming|coming up|planned|scheduled|due|happens|happening)\b", re.I
)
_UNITS = "|".join([*calendar.UNITS, *calendar.WEEKDAYS, "weekend"])
_LEAD = re.compile(
    rf"\b(?:(?:(?:(?:in|on|during) )?(?:the |{time_phrases.COUNT} )?(?P<unit>{_UNITS})s? )?"
    r"(?P<side>before|after)|(?P<word>since|until|between|from)"
    r"|on|in|during|over|within|for|of|at|by) $",
    re.IGNORECASE | re.ASCII,
)
_LINK = re.compile(r" (?:and|to|until|through|[-–]) ", re.IGNORECASE)
_VERB_MAY = re.compile(r"\d+ may|may \d+")
_NAME_BEFORE = re.compile(r" [A-Z][a-z]+ $")
_CLOCK = re.compile(r",? (?:at|around) (?:\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d|noon)\b", re.IGNORECASE)
_LEAD_CHARS = 40


class Naming(Enum):
    DATE = auto()  # "3 May", which a note's text may hold too.
    RELATIVE = auto()  # "Yesterday".
    VAGUE = auto()  # "Recently".


@dataclass(frozen=True)
class Period:
    """It has no `start` if the query asks for all before its end. `text` is what named it."""

    start: datetime | None
    end: datetime
    naming: Naming
    text: str

    @property
    def in_words(self) -> str:
        start = f"{self.start:%Y-%m-%d %H:%M}" if self.start else "any time"
        return f"{start} up to {self.end:%Y-%m-%d %H:%M} ({self.end.tzinfo})"


_Found = tuple[int, int, Period]


def named_periods(query: str, now: datetime) -> tuple[list[Period], str]:
    """The periods in the time zone of `now`, and the rest of the query."""
    if not _HINT.search(query.lower()):
        return [], query
    text = " ".join(query.split())
    found = list(_with_leads(text, sorted(_phrases(text, now), key=lambda each: each[0]), now))
    if not found:
        return [], query
    for start, end, _ in reversed(found):
        # People seldom know the hour well enough for it to narrow the day.
        end = clock.end() if (clock := _CLOCK.match(text, end)) else end
        text = text[:start].rstrip(" ,") + re.sub(r"^['’]s\b", "", text[end:])
    return [period for _, _, period in found][:MOST_PERIODS], text.strip(" ,")


def without_quotes(text: str) -> str:
    """Words in quotes are looked for as they are. The others keep their places."""
    return _QUOTED.sub(lambda match: "|" * len(match[0]), text)


def _phrases(text: str, now: datetime) -> Iterator[_Found]:
    rest = without_quotes(text)
    is_past = bool(PAST_TENSE.search(rest))
    tense = {"will": "will"} if not is_past and _FUTURE_TENSE.search(rest) else {}
    with_a_tense = time_phrases.WITH_A_TENSE if is_past or tense else []
    for naming, rules in (
        (Naming.DATE, time_phrases.DATES),
        (Naming.RELATIVE, [*time_phrases.RELATIVE, *with_a_tense]),
        (Naming.VAGUE, time_phrases.VAGUE),
    ):
        for pattern, rule in rules:
            for match in filter(_names_a_time, pattern.finditer(rest)):
                start, end = match.span()
                rest = rest[:start] + "|" * (end - start) + rest[end:]
                with suppress(ValueError, OverflowError):  # No such date, as with 31 February.
                    yield start, end, Period(*rule(_parts_of(match) | tense, now), naming, match[0])


def _names_a_time(match: re.Match[str]) -> bool:
    """Not in "step 2 may fail" or "Black Friday"."""
    text, start = match.string, match.start()
    is_named = match[0].lower() in calendar.WEEKDAYS and _NAME_BEFORE.search(text[:start][-40:])
    return not (is_named or _VERB_MAY.fullmatch(match[0])) or bool(_lead_before(text, start))


def _parts_of(match: re.Match[str]) -> calendar.Parts:
    return {name: part.lower() for name, part in match.groupdict().items() if part}


def _lead_before(text: str, place: int) -> re.Match[str] | None:
    return _LEAD.search(text, max(place - _LEAD_CHARS, 0), place)


def _with_leads(text: str, phrases: list[_Found], now: datetime) -> Iterator[_Found]:
    """Each with its preposition, which may widen it, or join it to the next."""
    while phrases:
        start, end, period = phrases.pop(0)
        lead = _lead_before(text, start)
        start, parts = (lead.start(), _parts_of(lead)) if lead else (start, {})
        word = parts.get("side") or parts.get("word", "")
        if word in ("between", "from") and phrases and _LINK.fullmatch(text, end, phrases[0][0]):
            _, end, last = phrases.pop(0)
            starts = [each.start for each in (period, last) if each.start]
            period = replace(period, start=min(starts), end=max(period.end, last.end))
            yield start, end, replace(period, text=text[start:end])
        elif word in ("since", "before", "until", "after"):
            with suppress(ValueError, OverflowError):  # It lies beyond the calendar.
                yield start, end, replace(_widened(period, word, parts, now), text=text[start:end])
        else:
            yield start, end, period


def _widened(period: Period, word: str, parts: calendar.Parts, now: datetime) -> Period:
    assert period.start is not None
    if "unit" in parts:
        # "The week before 3 May" is often told of on 3 May, so the date stays in.
        unit = calendar.UNITS.get(parts["unit"], calendar.UNITS["week"])
        length = unit * calendar.count_in(parts)
        if word == "before":
            return replace(period, start=period.start - length)
        return replace(period, end=period.end + length)
    start, end = {
        "since": (period.start, max(now, period.end)),
        "after": (period.end, max(now, period.end + calendar.UNITS["year"])),
        "before": (None, period.start),
        "until": (None, period.end),
    }[word]
    return replace(period, start=start, end=end)
