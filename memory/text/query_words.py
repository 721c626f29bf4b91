"""A query's words as they were typed, and which of them say what it is about."""

import re
from dataclasses import dataclass

from memory.text.keywords import QueryTerms, note_terms

# They shape a question, whatever its subject.
SHAPING_TERMS = frozenset(
    note_terms(
        "able actually allowed already anyone anything anywhere called come currently either else "
        "ever every exactly explain far find get give go going guide happen happened help instead "
        "kind know let like long made make may might mean must need now often ok once out please "
        "procedure process really remember rules said say see shall show someone something steps "
        "still take tell thing think took type up us use using usually want way whether yet"
    )
)
_WORD = re.compile(r"\w+(?:[-.'’]\w+)*(?:\+\+|#(?!\w))?")
_SENTENCE_END = re.compile(r"(?:^|[.!?:\n])\W*$")


@dataclass(frozen=True)
class Word:
    """`terms` are those of the query's keywords that this word gave."""

    spelling: str
    terms: tuple[str, ...]
    is_name: bool
    start: int
    end: int


def topic_words(query: str, terms: QueryTerms) -> list[Word]:
    """A name has a capital other than a sentence's first, or a digit."""
    wanted = set(terms.words)
    has_case = not (query.isupper() or query.istitle()) or len(wanted) == 1
    words = []
    for match in _WORD.finditer(query):
        spelling = re.sub(r"['’]s$", "", match[0])
        opens_sentence = _SENTENCE_END.search(query, max(match.start() - 4, 0), match.start())
        inner = spelling[1:] if opens_sentence or not match.start() else spelling
        is_name = (has_case and any(map(str.isupper, inner))) or any(map(str.isdigit, spelling))
        own = tuple(term for term in dict.fromkeys(note_terms(spelling)) if term in wanted)
        if own and (is_name or not SHAPING_TERMS.issuperset(own)):
            words.append(Word(spelling, own, is_name, *match.span()))
    return words


def without(words: list[Word], query: str) -> str:
    for word in reversed(words):
        query = query[: word.start] + query[word.end :]
    return query
