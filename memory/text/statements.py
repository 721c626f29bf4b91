"""What the wording of a one-sentence fact shows, for telling whether another replaces it.

The lists are English. In other languages only numbers, names and shared words are seen.
"""

import re
from functools import cached_property

from memory.text.calendar import MONTHS, NUMBERS, WEEKDAYS
from memory.text.keywords import fold, stem, term_key
from memory.text.languages import STOP_WORDS

# A longer memory holds more than one fact, and is not compared.
COMPARED_CHARS = 1000
# Two facts that share this much of their words were cast in one mould.
MOULD_SHARE = 0.55


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CHANGE_WORDS = _words(
    """
    now nowadays anymore instead again ago henceforth longer new newly recently since
    abandoned adopted appointed became began bought bumped canceled cancelled changed chose
    consolidated converted cut decided decommissioned decreased deprecated disabled discontinued
    ditched doubled downgraded dropped ended extended got halved handed increased joined left
    lowered migrated migrating moved moving ported postponed promoted quit raised reduced relocated
    removed renamed replaced replaces rescheduled retired reverted revised rewritten rewrote
    shortened slipped sold started stopped superseded swapped switched switching transferred
    updated upgraded went
    """
)
_CHANGE_PHRASE = re.compile(
    r"\b(?:any more|rather than|in favou?r of|these days|as of|going forward|from (?:this|next)"
    r"|(?:last|this) (?:week|month|quarter|year)|(?:took|takes|taken) over|g[ai]ven? up"
    r"|(?:we|has|have|was|were|been) \w+[^e\W]ed)\b"
)
_NEGATIONS = _words("no not nor never without cannot cant dont doesnt isnt arent wont")
# With one of these, the same words in another order say something else.
_DIRECTED = _NEGATIONS | _words("after before from instead over than to")
_KINDS_OF_VALUE = {
    **dict.fromkeys((NUMBERS.keys() - STOP_WORDS) | _words("single once twice"), "number"),
    **dict.fromkeys(_words("noon midnight morning mornings afternoon evening am pm"), "clock"),
    **dict.fromkeys(_words("hourly daily nightly weekly monthly quarterly yearly"), "duration"),
    **{
        unit + ending: "duration"
        for unit in _words("second minute hour day week month quarter year")
        for ending in ("", "s")
    },
    **{day + ending: "weekday" for day in WEEKDAYS for ending in ("", "s")},
    **{month: "month" for month in MONTHS if month != "may"},
}
_WORD = re.compile(r"\w+(?:[-.:,]\w+)*[+#]*")
_APOSTROPHE = re.compile(r"['’](?:s\b)?")


class Statement:
    """Most pairs are ruled out by `tells_of_change` alone, so the rest is worked out on demand."""

    def __init__(self, text: str) -> None:
        self._spelled = _WORD.findall(_APOSTROPHE.sub("", text))
        self.words = fold(" ".join(self._spelled)).split()
        self.tells_of_change = not _CHANGE_WORDS.isdisjoint(self.words) or bool(
            _CHANGE_PHRASE.search(" ".join(self.words))
        )

    @cached_property
    def stems(self) -> list[str]:
        """Of the words that carry its meaning."""
        return [stem(word) for word in self.words if word not in STOP_WORDS]

    @cached_property
    def names(self) -> set[str]:
        return {fold(word) for word in self._spelled[1:] if word != word.lower()}

    @cached_property
    def kinds_of_value(self) -> set[str]:
        return set(filter(None, map(_kind_of_value, self.words)))


def _kind_of_value(word: str) -> str | None:
    if word[:1].isdigit():
        return "clock" if ":" in word else "number"
    return _KINDS_OF_VALUE.get(word)


def shared_words(one: Statement, other: Statement) -> float:
    """As a share of the shorter one's."""
    ours, theirs = set(one.stems), set(other.stems)
    return len(ours & theirs) / max(min(len(ours), len(theirs)), 1)


def are_parallel(one: Statement, other: Statement) -> bool:
    """One mould, filled differently in two places: "Dock 1 takes mail", "Dock 2 takes fruit"."""
    shared = len(set(one.words) & set(other.words))
    if 2 * shared < MOULD_SHARE * (len(one.words) + len(other.words)):
        return False
    _, ours, theirs = _difference(one.words, other.words)
    return not set(ours).isdisjoint(theirs)


def differ_only_in_value(one: Statement, other: Statement) -> bool:
    """In a number or a time. One near the start more often names the thing, as in "Dock 2"."""
    start, ours, theirs = _difference(_without_news(one), _without_news(other))
    is_late = start >= len(one.words) // 2
    return is_late and bool(ours and theirs) and all(map(_kind_of_value, ours + theirs))


def say_the_same(one: Statement, other: Statement) -> bool:
    """The same words, but for their endings, small words and a harmless change of order."""
    if set(one.stems) != set(other.stems):
        return False
    directed = [[word for word in each.words if word in _DIRECTED] for each in (one, other)]
    return directed[0] == directed[1] and (not directed[0] or one.stems == other.stems)


def pair_key(scope: object, *texts: str) -> int:
    """One number for some texts, in whichever order."""
    return term_key("\n".join([str(scope), *sorted(" ".join(text.split()) for text in texts)]))


def _without_news(statement: Statement) -> list[str]:
    return [word for word in statement.words if word != "now"]


def _difference(ours: list[str], theirs: list[str]) -> tuple[int, list[str], list[str]]:
    """Where they begin to differ, and what each has between their common start and end."""
    start = _common_start(ours, theirs)
    end = _common_start(ours[start:][::-1], theirs[start:][::-1])
    return start, ours[start : len(ours) - end], theirs[start : len(theirs) - end]


def _common_start(ours: list[str], theirs: list[str]) -> int:
    unequal = (n for n, (one, other) in enumerate(zip(ours, theirs, strict=False)) if one != other)
    return next(unequal, min(len(ours), len(theirs)))
