"""What an English question asks besides its topic: a period, the newest, or the asker's facts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from memory.text.keywords import note_terms
from memory.text.languages import STOP_WORDS
from memory.text.periods import PAST_TENSE, Period, named_periods, without_quotes

# With only these, a question asks for everything from its period, or from its speaker.
EVENT_TERMS = frozenset(
    note_terms(
        "activity anything ask chat conversation decide decision discuss discussion done event "
        "everything give go going happen learn learned list meeting memories mention notes recap "
        "remember said say show summarise summarize summary talk tell things told update went "
        "work write wrote"
    )
)
# These stand for any note at all. "The last meeting" and "my rules" have a topic.
_ANYTHING = frozenset(
    note_terms(
        "activity actually anything ask details discuss done else entries everything exactly facts "
        "far get give go happen highlights info information know learn memories mention new news "
        "notes overview please recall recap recorded remember said saved say show something stored "
        "summarise summarize talk tell things told up write wrote"
    )
)
_OF_A_PERIOD = _ANYTHING.union(EVENT_TERMS, note_terms("changes developments progress"))
_OF_THE_ASKER = _ANYTHING.union(
    note_terms("already background describe list myself personal preferences profile summary user")
)

_NEWEST = re.compile(
    r"(?<![\w:@/-])(?:latest|newest|most recent(?:ly)?|last(?: time)?)(?![-:=.]?\w)", re.IGNORECASE
)
# "Last" is also a verb, a place in a row, and part of titles and of periods that are not read.
_BEFORE_LAST = re.compile(r"(?:^\W*|\b(?:the|my|our|your|his|her|their|\w+['’]s) )$", re.IGNORECASE)
_NOT_AN_EVENT = re.compile(
    r" (?:of|spring|summer|autumn|fall|winter"
    r"|(?:\w+ )?(?:name|step|resort|digit|letter|character|line|row|column|\w*day)s?)\b",
    re.IGNORECASE,
)
_DONE_LAST = re.compile(r"(?!.*\bhow (?:long|many|much)\b).*\b(?:did|was|were)\b", re.IGNORECASE)

# "Upgrade to the latest" and "by Friday at the latest" do not ask for the newest note.
_NO_RECENCY = re.compile(r"\b(?:at|to) the $|^\W*how (?:to|do|can|should)\b", re.IGNORECASE)

_ABOUT_ME = re.compile(
    r"\b(?:(?:about|on|of|describe|know|remember) (?:me|myself|(?:the|this) user)"
    r"|who (?:am I|I am|is the user)"
    r"|(?:my|user['’]s|^user) (?:personal )?(?:pref|profile|detail|info|fact|background)\w*)\b",
    re.IGNORECASE,
)
_ASKS_ELSE = re.compile(r"\b(?:where|when|why|how|which)\b", re.IGNORECASE)
_DOER = r"(?:did|have|has|had|was|were|am|are|is) (?:I|we|you|they|he|she|the (?:team|user))"
_WHAT_WAS_DONE = re.compile(
    rf"\bwhat(?:['’]s| all| else)? (?:(?:{_DOER}|I|we) (?:been |get |got )?\w+"
    r"|(?:(?:got|was|were|has|have|been) )*\w+e[dn])(?: (?:on|up|out|off|to|about|with))*\W*$",
    re.IGNORECASE,
)


# "Catch me up", "What were my tasks?", "Anything important?" A name or an object makes a topic.
_ASKS_BROADLY = re.compile(
    r"(?!.*\w [A-Z]\w)(?i:(?!.*\b(?:about|with|for|to|regarding) \w)"
    r"(?:(?:(?:can|could) you |please )?\w+ (?:me|us)\b|(?:what (?:was|were) )?(?:my|our) \w+\W*$"
    r"|(?:any|every)thing \w+\W*$))"
)


@dataclass(frozen=True, kw_only=True)
class Request:
    """`topic` is the query without its words of time."""

    topic: str
    periods: Sequence[Period]
    wants_newest: bool
    is_about_me: bool
    # It has no topic, and asks for all from its periods, for the newest, or for the asker's facts.
    is_overview: bool
    is_about_the_past: bool
    # It asks what went on in its periods, in words that the notes need not use.
    is_broad: bool


def request_in(query: str, now: datetime) -> Request:
    periods, dated = named_periods(query, now)
    topic = _without_newest(dated)
    wants_newest = topic != dated
    is_timed = wants_newest or bool(periods)
    is_about_me = not is_timed and _is_about_me(topic)
    has_no_topic = is_timed and _has_only(_ANYTHING if wants_newest else _OF_A_PERIOD, topic)
    return Request(
        topic=topic,
        periods=periods,
        wants_newest=wants_newest,
        is_about_me=is_about_me,
        is_overview=is_about_me or has_no_topic,
        is_about_the_past=any(each.end <= now or PAST_TENSE.search(topic) for each in periods),
        is_broad=bool(periods and (_WHAT_WAS_DONE.search(topic) or _ASKS_BROADLY.match(topic))),
    )


def _without_newest(query: str) -> str:
    for match in _NEWEST.finditer(without_quotes(query)):
        before, after = query[: match.start()], query[match.end() :]
        if _NO_RECENCY.search(before):
            continue
        is_in_time = _BEFORE_LAST.search(before[-40:]) or _DONE_LAST.match(before[-200:])
        is_a_title = match[0].istitle() and after[1:2].isupper()
        if match[0].lower() != "last" or (
            is_in_time and not is_a_title and not _NOT_AN_EVENT.match(after)
        ):
            return (before.rstrip() + after).strip()
    return query


def _is_about_me(query: str) -> bool:
    """One clause asks that and no more. Others may greet, or say how to answer."""
    if not _ABOUT_ME.search(query) or _ASKS_ELSE.search(query):
        return False
    clauses = map(str.strip, re.split(r"[,.;:!?]", query))
    return any(_ABOUT_ME.search(each) and _has_only(_OF_THE_ASKER, each) for each in clauses)


def _has_only(terms: frozenset[str], text: str) -> bool:
    words = re.findall(r"\w+", re.sub(r"['’](?:s|ve|re|d|ll|m)\b", "", text.lower()))
    return terms.issuperset(note_terms(" ".join(each for each in words if each not in STOP_WORDS)))
