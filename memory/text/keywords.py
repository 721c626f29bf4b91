"""Turns text into keywords. There is no query syntax: every character is plain text.

Passages store their keywords as 64-bit keys. Changing what `note_terms` returns therefore needs
a way to compute them again, as `memory/index/upgrading.py` does.
"""

import hashlib
import re
import threading
from dataclasses import dataclass

from Stemmer import Stemmer

from heartwood.unicode import normalized
from memory.text.identifiers import (
    NUMBERED_THINGS,
    camel_case_words,
    is_only_a_name,
    joined,
    other_forms,
    shape_of,
    words_of,
)
from memory.text.languages import OTHER_STOP_WORDS, STOP_WORDS, may_be_english
from memory.text.words import ALPHABETIC_UNSPACED, IDEOGRAPHIC

# Hangul has spaces, but its words take suffixes that pairs of characters see through.
_UNSPACED = rf"{IDEOGRAPHIC}{ALPHABETIC_UNSPACED}\uac00-\ud7af"
# \w leaves out the vowel signs of Indic scripts.
_WORD = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+"
_TOKEN = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)"
    rf"|(?P<spaced>{_WORD}(?:(?:[-.]|_+){_WORD})*(?:\+\+|#(?!\w))?)"
    r"|(?P<emoji>[\u2600-\u27bf\U0001f300-\U0001faff])"
)
# Accents, Hebrew and Arabic vowel points, and invisible characters.
_IGNORED = re.compile(
    r"[\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u00ad\u200b-\u200f\u2060\ufe0f\ufeff]"
)
_APOSTROPHE = re.compile(r"(?<=\w)['’](?:s\b)?")
_HYPHEN = re.compile(r"[\u2010-\u2012\u2212]")

_per_thread = threading.local()


@dataclass(frozen=True)
class Identifier:
    whole: str
    parts: tuple[str, ...]
    shape: str
    is_only_a_name: bool


@dataclass(frozen=True)
class QueryTerms:
    words: tuple[str, ...]
    compounds: tuple[str, ...]
    identifiers: tuple[Identifier, ...]
    is_english: bool

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.words + self.compounds))

    @property
    def only_identifiers(self) -> bool:
        codes = [each for each in self.identifiers if not each.is_only_a_name]
        covered = {term for each in codes for term in (each.whole, *each.parts)}
        return bool(covered) and covered.issuperset(self.terms)


def fold(text: str) -> str:
    """Remove the differences of case, accents and encoding."""
    if text.isascii():
        return text.lower()
    plain = _IGNORED.sub("", normalized("NFKD", text).casefold())
    return normalized("NFC", _HYPHEN.sub("-", plain))


def note_terms(text: str) -> list[str]:
    terms: list[str] = []
    for match in _TOKEN.finditer(_plain(text)):
        token = match[0]
        if match["unspaced"]:
            terms += [*token, *_pairs(token)]
            continue
        words = words_of(token)
        terms += map(stem, words)
        if len(words) > 1:
            terms.append(stem(joined(words)))
        terms += other_forms(token, words)
    return terms + [stem(word) for word in camel_case_words(text)]


def query_terms(query: str) -> QueryTerms:
    matches = list(_TOKEN.finditer(text := _plain(query)))
    english = may_be_english(query)
    too_common = STOP_WORDS if english else STOP_WORDS | OTHER_STOP_WORDS
    terms: list[str] = []
    stop_words: list[str] = []
    compounds: list[str] = []
    identifiers: list[Identifier] = []
    for number, match in enumerate(matches):
        token = match[0]
        if match["unspaced"]:
            terms += _pairs(token) or [token]
            continue
        words = words_of(token)
        for word in words:
            (stop_words if word in too_common else terms).append(stem(word))
        whole = stem(joined(words))
        if len(words) > 1:
            compounds.append(whole)
        is_numbered = text.endswith("#", 0, match.start()) or (
            number > 0 and matches[number - 1][0] in NUMBERED_THINGS
        )
        if shape := shape_of(token, is_numbered=is_numbered):
            parts = tuple(map(stem, words))
            identifiers.append(Identifier(whole, parts, shape, is_only_a_name(token)))
    return QueryTerms(
        words=tuple(dict.fromkeys(terms or stop_words)),
        compounds=tuple(compounds),
        identifiers=tuple(dict.fromkeys(identifiers)),
        is_english=english,
    )


def term_key(term: str) -> int:
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest(), signed=True)


def label_key(label: str) -> int:
    """The key of a tag or category, which match in any letter case. An empty one is 0."""
    return term_key(normalized("NFC", label).casefold()) if label else 0


def _plain(text: str) -> str:
    return _APOSTROPHE.sub("", fold(text))


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def stem(word: str) -> str:
    if not word.isalpha():
        return word
    language = "russian" if "а" <= word[0] <= "я" else "english"
    if not hasattr(_per_thread, language):
        setattr(_per_thread, language, Stemmer(language))
    return str(getattr(_per_thread, language).stemWord(word))
