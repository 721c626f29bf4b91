"""The English phrases that name a period, each with the function that works it out."""

import re

from memory.text import calendar
from memory.text.calendar import HOURS, MONTH_NUMBERS, MONTHS, NUMBERS, STEPS, UNITS, WEEKDAYS, Rule

_MONTH = rf"(?P<month>{'|'.join([*MONTHS, 'sept', *MONTH_NUMBERS])})\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
COUNT = rf"(?:a )?(?P<count>\d{{1,4}}|{'|'.join(NUMBERS)})(?: of)?"
_UNIT = rf"(?P<unit>{'|'.join([*UNITS, *calendar.SHORT_UNITS])})s?"
_TO = r"(?: (?:to|and|or|until|through) | ?[-–] ?)"
_OTHER_DAY = _DAY.replace("<day>", "<other_day>")
_FIRST_DAY, _LAST_DAY = f"(?:{_OTHER_DAY}{_TO})?", f"(?:{_TO}{_OTHER_DAY})?"
_ROUGHLY = rf"(?:about |around )?(?:(?P<nearer>\d\d?){_TO})?"
_ROLLING = r"(?:the )?(?:last|past|previous|(?P<ahead>next|coming))"
_WEEK = r"(?P<week>this|last|next) week"
_STEP = rf"(?:earlier )?(?:the )?(?P<step>{'|'.join(STEPS)})"
_WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)})"
_ON = rf"(?:{_WEEKDAY},? )?"
_PART = rf"(?P<part>{'|'.join(HOURS)})"
# "The last Friday of each month" is no date.
_ALONE = r"\b(?! (?:of|in (?:the|a|each|every))\b)"


def _after(words: str) -> str:
    return "(?:" + "|".join(rf"(?<=\b{word} )" for word in words.split(",")) + ")"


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
    (r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)(?:-(?P<day>\d\d)(?:T[\d:.+Z]+)?)?", calendar.date),
    # The 20 of "May 20 to 2 June" is not in June.
    (rf"{_MONTH} {_DAY}(?={_TO}\d\w* (?:{'|'.join(MONTH_NUMBERS)}))", calendar.date),
    (rf"{_ON}(?:the )?{_FIRST_DAY}{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", calendar.date),
    (rf"{_ON}{_MONTH} {_DAY}{_LAST_DAY}(?:,? ?{_YEAR})?", calendar.date),
    (rf"(?P<one>\d\d?)[./](?P<other>\d\d?)[./]{_YEAR}", calendar.numeric_date),
    (rf"{_after('on,since')}the (?P<day>\d\d?)(?:st|nd|rd|th)(?! \w)", calendar.day_of_the_month),
    (rf"{_MONTH},? (?:of )?{_YEAR}", calendar.date),
    (rf"{_after(_LEADS_TO_A_DATE)}Q(?P<quarter>[1-4])(?: (?:of )?{_YEAR})?", calendar.date),
    (rf"(?:(?P<step>last|next) |{_after(_LEADS_TO_A_DATE + ',of,and')}){_MONTH}", calendar.date),
    (rf"{_after(_LEADS_TO_A_DATE)}{_YEAR}", calendar.date),
    (rf"{_after(_PARTS_OF_A_YEAR.replace(',', ' of,') + ' of')}{_YEAR}", calendar.date),
)
RELATIVE = _rules(
    (rf"{_WEEKDAY}(?: {_PART})?,? (?:of )?{_WEEK}", calendar.weekday),
    (rf"{_WEEK},? (?:on )?{_WEEKDAY}(?: {_PART})?", calendar.weekday),
    (r"(?:the )?(?P<twice>day) (?:before|after) (?P<near>yesterday|tomorrow)", calendar.near_day),
    (rf"(?:earlier )?(?P<near>today|yesterday|tomorrow)(?: {_PART})?", calendar.near_day),
    (rf"(?:earlier )?(?P<near>this|last|to) ?(?<!to ){_PART}{_ALONE}", calendar.near_day),
    (
        rf"{_ROUGHLY}{COUNT} ?{_UNIT} (?:ago|back(?! up))",
        calendar.ago,
    ),
    (
        rf"{_ROLLING} {COUNT} ?{_UNIT}{_ALONE}",
        calendar.rolling,
    ),
    (
        rf"(?:(?:the |this )?past|{_after('in,over,during,for,within')}the last) {_UNIT}{_ALONE}",
        calendar.rolling,
    ),
    (rf"last (?P<unit>hour){_ALONE}", calendar.rolling),
    (r"the (?P<unit>week|month|year) before last", calendar.on_the_calendar),
    (rf"{_STEP} (?P<unit>week|month|quarter|year){_ALONE}", calendar.on_the_calendar),
    (rf"{_STEP} weekend{_ALONE}", calendar.weekend),
    (rf"(?<!the )(?P<step>{'|'.join(STEPS)}) {_WEEKDAY}(?: {_PART})?{_ALONE}", calendar.weekday),
    (rf"{_after('since')}{_WEEKDAY}", calendar.weekday),
)
# "Do we release on Friday?" asks about any Friday.
WITH_A_TENSE = _rules(
    (rf"{_WEEKDAY}(?: {_PART})?", calendar.weekday),
    (rf"{_after('over,at,on,during')}the weekend", calendar.weekend),
)
VAGUE = _rules((r"(?<!most )recent(?:ly)?|lately|the other day|these days", calendar.recently))
