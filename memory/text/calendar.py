"""The stretches of time that English phrases mean, on the calendar of the moment's own time zone.

dateparser is no help here: it gives an instant where a question means a period, takes "we" for
Wednesday, and needs longer than a whole recall may.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

Stretch = tuple[datetime, datetime]
Parts = dict[str, str]
Rule = Callable[[Parts, datetime], Stretch]

RECENT_DAYS = 14
A_FEW = 5

MONTHS = (
    "january february march april may june july august september october november december".split()  # noqa: SIM905
)
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, start=1)}
_COUNTED = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
)
_NUMBERS = {word: number for number, word in enumerate(_COUNTED.split(), start=1)} | {
    "a": 1,
    "an": 1,
    "couple": 2,
    "few": A_FEW,
    "several": A_FEW,
    "twenty": 20,
    "thirty": 30,
    "sixty": 60,
    "ninety": 90,
}
UNITS = {
    "minute": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (17, 30)}
_STEPS = {"this": 0, "last": -1, "previous": -1, "next": 1, "coming": 1}
_DAYS = {"today": 0, "this": 0, "to": 0, "yesterday": -1, "last": -1, "tomorrow": 1}

_MONTH = rf"(?P<month>{'|'.join([*MONTHS, 'sept', *_MONTH_NUMBERS])})\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
COUNT = rf"(?:a )?(?P<count>\d{{1,4}}|{'|'.join(_NUMBERS)})(?: of)?"
_UNIT = rf"(?P<unit>{'|'.join(UNITS)})s?"
_STEP = rf"(?:earlier )?(?:the )?(?P<step>{'|'.join(_STEPS)})"
_WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)})"
_PART = rf"(?P<part>{'|'.join(_HOURS)})"
# "The last Friday of each month" is no date.
_ALONE = r"\b(?! (?:of|in (?:the|a|each|every))\b)"


def _after(words: str) -> str:
    return "(?:" + "|".join(rf"(?<=\b{word} )" for word in words.split(",")) + ")"


def _whole(unit: str, moment: datetime) -> Stretch:
    """The day, week, month, quarter or year in which it lies."""
    start = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit == "week":
        start -= timedelta(days=start.weekday())
    elif months := UNITS[unit].months + 12 * UNITS[unit].years:
        start = start.replace(month=start.month - (start.month - 1) % months, day=1)
    return start, start + UNITS[unit]


def _within(day: datetime, parts: Parts) -> Stretch:
    midnight = _whole("day", day)[0]
    first, last = _HOURS.get(parts.get("part", ""), (0, 24))
    return midnight + timedelta(hours=first), midnight + timedelta(hours=last)


def count_in(parts: Parts) -> int:
    count = parts.get("count") or "1"
    return _NUMBERS.get(count) or int(count)


def _date(parts: Parts, now: datetime) -> Stretch:
    if quarter := parts.get("quarter"):
        unit, month = "quarter", 3 * int(quarter)
    elif name := parts.get("month"):
        unit, month = (
            "day" if "day" in parts else "month",
            _MONTH_NUMBERS.get(name[:3]) or int(name),
        )
    else:
        unit, month = "year", 1

    def in_year(year: int) -> Stretch:
        return _whole(unit, datetime(year, month, int(parts.get("day", 1)), tzinfo=now.tzinfo))

    if "year" in parts:
        return in_year(int(parts["year"]))
    # Without a year, it is the latest one that has begun.
    return in_year(now.year - (in_year(now.year)[0] > now))


def _near_day(parts: Parts, now: datetime) -> Stretch:
    days = _DAYS[parts["near"]] * (2 if "twice" in parts else 1)
    return _within(now + timedelta(days=days), parts)


def _weekday(parts: Parts, now: datetime) -> Stretch:
    ahead = WEEKDAYS.index(parts["weekday"]) - now.weekday()
    days = {0: ahead, -1: -(-ahead % 7 or 7), 1: ahead % 7 or 7, None: -(-ahead % 7)}
    return _within(now + timedelta(days=days[_STEPS.get(parts.get("step", ""))]), parts)


def _weekend(parts: Parts, now: datetime) -> Stretch:
    step = _STEPS.get(parts.get("step", ""), 0 if now.weekday() >= 5 else -1)
    monday = _whole("week", now + timedelta(weeks=step))[1]
    return monday - timedelta(days=2), monday


def _on_the_calendar(parts: Parts, now: datetime) -> Stretch:
    steps = _STEPS[parts["step"]] if "step" in parts else -2
    return _whole(parts["unit"], now + UNITS[parts["unit"]] * steps)


def _rolling(parts: Parts, now: datetime) -> Stretch:
    length = UNITS[parts["unit"]] * count_in(parts)
    start, end = (now, now + length) if "ahead" in parts else (now - length, now)
    if parts["unit"] in ("minute", "hour"):
        return start, end
    return _whole("day", start)[0], _whole("day", end)[1]


def _ago(parts: Parts, now: datetime) -> Stretch:
    unit, count = parts["unit"], count_in(parts)
    then = now - UNITS[unit] * count
    if parts["count"] in ("few", "several"):
        return then - UNITS[unit] * 2, now - UNITS[unit]
    if unit in ("day", "year"):
        return _whole(unit, then)
    # Nobody means the very day by "two months ago".
    leeway = (
        max(then + UNITS[unit] - then, (now - then) / 2 if unit == "minute" else timedelta()) / 2
    )
    return then - leeway, then + leeway


def _recently(parts: Parts, now: datetime) -> Stretch:
    return _rolling({"unit": "day", "count": str(RECENT_DAYS)}, now)


def _rules(*rules: tuple[str, Rule]) -> list[tuple[re.Pattern[str], Rule]]:
    # Nothing is taken out of a code, a path or a file's name.
    return [
        (re.compile(rf"(?<![\w./-])(?a:{pattern})(?!\w|[./-]\w)", re.IGNORECASE), rule)
        for pattern, rule in rules
    ]


_LEADS_TO_A_DATE = "in,during,since,before,after,until,between,from"
_PARTS_OF_A_YEAR = "spring,summer,autumn,fall,winter,half,quarter,start,beginning,middle,end,as"
# In each list, the most precise come first.
DATES = _rules(
    (r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)(?:-(?P<day>\d\d)(?:T[\d:.+Z]+)?)?", _date),
    (rf"(?:{_WEEKDAY},? )?(?:the )?{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _date),
    (rf"(?:{_WEEKDAY},? )?{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _date),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _date),
    (rf"{_after(_LEADS_TO_A_DATE)}Q(?P<quarter>[1-4])(?: (?:of )?{_YEAR})?", _date),
    (rf"(?:last |{_after(_LEADS_TO_A_DATE + ',of,and')}){_MONTH}", _date),
    (rf"{_after(_LEADS_TO_A_DATE)}{_YEAR}", _date),
    (rf"{_after(_PARTS_OF_A_YEAR.replace(',', ' of,') + ' of')}{_YEAR}", _date),
)
RELATIVE = _rules(
    (r"(?:the )?(?P<twice>day) (?:before|after) (?P<near>yesterday|tomorrow)", _near_day),
    (rf"(?:earlier )?(?P<near>today|yesterday|tomorrow)(?: {_PART})?", _near_day),
    (rf"(?:earlier )?(?P<near>this|last|to) ?(?<!to ){_PART}{_ALONE}", _near_day),
    (rf"(?:about |around )?{COUNT} {_UNIT} (?:ago|back(?! up))", _ago),
    (rf"(?:the )?(?:last|past|previous|(?P<ahead>next|coming)) {COUNT} {_UNIT}{_ALONE}", _rolling),
    (
        rf"(?:(?:the |this )?past|{_after('in,over,during,for,within')}the last) {_UNIT}{_ALONE}",
        _rolling,
    ),
    (rf"last (?P<unit>hour){_ALONE}", _rolling),
    (r"the (?P<unit>week|month|year) before last", _on_the_calendar),
    (rf"{_STEP} (?P<unit>week|month|quarter|year){_ALONE}", _on_the_calendar),
    (rf"{_STEP} weekend{_ALONE}", _weekend),
    (rf"(?<!the )(?P<step>{'|'.join(_STEPS)}) {_WEEKDAY}(?: {_PART})?{_ALONE}", _weekday),
    (rf"{_after('since')}{_WEEKDAY}", _weekday),
)
# "Do we release on Friday?" asks about any Friday.
IN_THE_PAST_TENSE = _rules(
    (rf"{_WEEKDAY}(?: {_PART})?", _weekday),
    (rf"{_after('over,at,on,during')}the weekend", _weekend),
)
VAGUE = _rules((r"(?<!most )recent(?:ly)?|lately|the other day|these days", _recently))
