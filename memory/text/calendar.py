"""The stretches of time that English phrases mean, on the calendar of the moment's own time zone.

dateparser is no help here: it gives an instant where a question means a period, takes "we" for
Wednesday, and needs longer than a whole recall may.
"""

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
MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, start=1)}
_COUNTED = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
)
NUMBERS = {word: number for number, word in enumerate(_COUNTED.split(), start=1)} | {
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
SHORT_UNITS = {"min": "minute", "h": "hour", "hr": "hour", "d": "day", "wk": "week"}
HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (17, 30)}
STEPS = {"this": 0, "last": -1, "previous": -1, "next": 1, "coming": 1}
_DAYS = {"today": 0, "this": 0, "to": 0, "yesterday": -1, "last": -1, "tomorrow": 1}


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
    first, last = HOURS.get(parts.get("part", ""), (0, 24))
    return midnight + timedelta(hours=first), midnight + timedelta(hours=last)


def count_in(parts: Parts) -> int:
    count = parts.get("count") or "1"
    return NUMBERS.get(count) or int(count)


def date(parts: Parts, now: datetime) -> Stretch:
    """Without a year, it is the latest one that has begun, unless the query looks ahead."""
    if quarter := parts.get("quarter"):
        unit, month = "quarter", 3 * int(quarter)
    elif name := parts.get("month"):
        unit, month = "day" if "day" in parts else "month", MONTH_NUMBERS.get(name[:3]) or int(name)
    else:
        unit, month = "year", 1

    def in_year(year: int) -> Stretch:
        day = parts.get("day", "1")
        days = int(day), int(parts.get("other_day", day))
        first, last = (datetime(year, month, each, tzinfo=now.tzinfo) for each in sorted(days))
        return _whole(unit, first)[0], _whole(unit, last)[1]

    if "year" in parts:
        return in_year(int(parts["year"]))
    start, end = in_year(now.year)
    if step := STEPS.get(parts.get("step", "")):
        return in_year(now.year + step * (start <= now if step > 0 else end > now))
    return in_year(now.year + (end <= now) if "will" in parts else now.year - (start > now))


def numeric_date(parts: Parts, now: datetime) -> Stretch:
    """3/4/2026 is refused, since people disagree on what it means."""
    month, day = sorted(map(int, (parts["one"], parts["other"])))
    if month != day <= len(MONTHS):
        raise ValueError
    return _whole("day", datetime(int(parts["year"]), month, day, tzinfo=now.tzinfo))


def day_of_the_month(parts: Parts, now: datetime) -> Stretch:
    day = int(parts["day"])
    months = int(day < now.day) if "will" in parts else -(day > now.day)
    return _whole("day", (now + relativedelta(months=months)).replace(day=day))


def near_day(parts: Parts, now: datetime) -> Stretch:
    days = _DAYS[parts["near"]] * (2 if "twice" in parts else 1)
    return _within(now + timedelta(days=days), parts)


def weekday(parts: Parts, now: datetime) -> Stretch:
    ahead = WEEKDAYS.index(parts["weekday"]) - now.weekday()
    if "week" in parts:
        days = ahead + 7 * STEPS[parts["week"]]
    elif "step" in parts:
        days = {0: ahead, -1: -(-ahead % 7 or 7), 1: ahead % 7 or 7}[STEPS[parts["step"]]]
    else:
        days = ahead % 7 if "will" in parts else -(-ahead % 7)
    return _within(now + timedelta(days=days), parts)


def weekend(parts: Parts, now: datetime) -> Stretch:
    step = STEPS.get(parts.get("step", ""), 0 if now.weekday() >= 5 or "will" in parts else -1)
    monday = _whole("week", now + timedelta(weeks=step))[1]
    return monday - timedelta(days=2), monday


def on_the_calendar(parts: Parts, now: datetime) -> Stretch:
    steps = STEPS[parts["step"]] if "step" in parts else -2
    return _whole(parts["unit"], now + UNITS[parts["unit"]] * steps)


def rolling(parts: Parts, now: datetime) -> Stretch:
    unit = SHORT_UNITS.get(parts["unit"], parts["unit"])
    length = UNITS[unit] * count_in(parts)
    start, end = (now, now + length) if "ahead" in parts else (now - length, now)
    if unit in ("minute", "hour"):
        return start, end
    return _whole("day", start)[0], _whole("day", end)[1]


def ago(parts: Parts, now: datetime) -> Stretch:
    if nearer := parts.pop("nearer", None):
        ends = [*ago(parts, now), *ago(parts | {"count": nearer}, now)]
        return min(ends), max(ends)
    unit = SHORT_UNITS.get(parts["unit"], parts["unit"])
    then = now - UNITS[unit] * count_in(parts)
    if parts["count"] in ("few", "several"):
        return then - UNITS[unit] * 2, now - UNITS[unit]
    if unit in ("day", "year"):
        return _whole(unit, then)
    # Nobody means the very day by "two months ago".
    leeway = (now - then) / 4 if unit == "minute" else (then + UNITS[unit] - then) / 2
    return then - leeway, then + leeway


def recently(parts: Parts, now: datetime) -> Stretch:
    return rolling({"unit": "day", "count": str(RECENT_DAYS)}, now)
