"""What a query is about, and how well the readable notes know its words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from memory.index.postings import Rows
from memory.index.table import Floats, Mask
from memory.recall.keyword_scoring import IdentifierMatches, KeywordScores
from memory.recall.outcomes import Correction
from memory.text.keywords import QueryTerms, query_terms
from memory.text.languages import STOP_WORDS
from memory.text.periods import Period
from memory.text.query_words import Word, topic_words
from memory.text.requests import request_in

UNMATCHED_SHOWN = 10


@dataclass(frozen=True, kw_only=True)
class Topic:
    text: str  # The words that were looked for.
    words: list[Word] = field(default_factory=list)
    unmatched: list[Word] = field(default_factory=list)
    rarities: dict[str, float] = field(default_factory=dict)
    holders: dict[str, Rows] = field(default_factory=dict)
    is_english: bool = True
    # It asks only for an identifier's notes, the asker's facts, or all from a time.
    is_look_up: bool = False
    # The notes stand in for an answer, or were found by a guess at what a word means.
    is_a_guess: bool = False
    wants_newest: bool = False
    periods: Sequence[Period] = ()
    # If it names a period such as "yesterday": the notes from about then.
    timely: Mask | None = None
    corrections: Sequence[Correction] = ()
    # If it names speakers: for each note, above 0 if they speak or are named in it.
    about_speakers: Floats | None = None

    def lacking_in(self, row: int) -> list[Word]:
        return [
            word for word in self.words if not all(row in self.holders[term] for term in word.terms)
        ]

    def share(self, words: list[Word]) -> float:
        """Of all its words, weighted by rarity."""

        def weight(some: list[Word]) -> float:
            return sum(max(self.rarities[term] for term in word.terms) for word in some)

        return weight(words) / weight(self.words) if words else 0.0

    @property
    def unmatched_spellings(self) -> tuple[str, ...]:
        """Names first, and each word once."""
        words = sorted(self.unmatched, key=lambda word: not word.is_name)
        spellings: dict[tuple[str, ...], str] = {}
        for word in words:
            spellings.setdefault(word.terms, word.spelling)
        return tuple(spellings.values())[:UNMATCHED_SHOWN]


def topic_of_nothing(asked: str, now: datetime) -> Topic:
    """Where there is no note to compare it with."""
    request = request_in(asked, now)
    query = "" if request.is_overview else request.topic
    terms = query_terms(query)
    words = topic_words(query, terms)
    return Topic(
        text=query,
        words=words,
        unmatched=words,
        is_english=terms.is_english,
        periods=request.periods,
    )


def unmatched_among(
    words: list[Word], terms: QueryTerms, keywords: KeywordScores, matches: IdentifierMatches
) -> list[Word]:
    def is_unmatched(word: Word) -> bool:
        for identifier in terms.identifiers:
            if set(identifier.parts) - STOP_WORDS <= set(word.terms) <= set(identifier.parts):
                return identifier not in matches.found
        held = [len(keywords.holders[term]) > 0 for term in word.terms]
        # In a script without spaces, a "word" is a clause, and its terms are pairs of characters.
        return not (all(held) if word.spelling.isascii() else any(held))

    return list(filter(is_unmatched, words))
