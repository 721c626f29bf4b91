"""Turns text into keywords. There is no query syntax: every character is plain text.

Passages store their keywords as 64-bit keys. Changing what `note_terms` returns therefore needs
a migration that computes them again.
"""

import hashlib
import re
import threading
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from Stemmer import Stemmer

from memory.text.words import ALPHABETIC_UNSPACED, IDEOGRAPHIC

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being both but by
    can cant could did didnt do does doesnt doing dont during each for from had has have having he
    her here hers him his how i if im in into is isnt it its ive just many me much my no nor not of
    on or our ours she should so some such than that the their theirs them then there these they
    this those to too us very was wasnt we were what when where which while who whom whose why will
    with would you your yours
    """.split()  # noqa: SIM905
)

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
_VERSION = re.compile(r"v?(\d+(?:\.\d+)+)")
_HEX_ID = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CODE = re.compile(r"(?=.{4})[a-z].*\d.*|.*_.*|v\d+(?:\.\d+)+|\d+(?:\.\d+){2,}")

_per_thread = threading.local()


@dataclass(frozen=True)
class Identifier:
    """A code such as INC-4012, which a near miss does not answer."""

    whole: str
    parts: tuple[str, ...]
    shape: str


@dataclass(frozen=True)
class QueryTerms:
    terms: tuple[str, ...]
    identifiers: tuple[Identifier, ...]

    @property
    def only_identifiers(self) -> bool:
        covered = {term for each in self.identifiers for term in (each.whole, *each.parts)}
        return bool(covered) and covered.issuperset(self.terms)


def fold(text: str) -> str:
    """Remove the differences of case, accents and encoding."""
    if text.isascii():
        return text.lower()
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _HYPHEN.sub("-", plain))


def note_terms(text: str) -> list[str]:
    terms: list[str] = []
    for kind, token in _tokens(text):
        if kind == "unspaced":
            terms += [*token, *_pairs(token)]
            continue
        words = _split(token)
        terms += map(_stem, words)
        if len(words) > 1:
            terms.append(token)
        if identifier := _identifier(token):
            terms.append(identifier.shape)
    return terms


def query_terms(query: str) -> QueryTerms:
    terms: list[str] = []
    stop_words: list[str] = []
    identifiers: list[Identifier] = []
    for kind, token in _tokens(query):
        if kind == "unspaced":
            terms += _pairs(token) or [token]
            continue
        words = _split(token)
        for word in words:
            (stop_words if word in STOP_WORDS else terms).append(_stem(word))
        if identifier := _identifier(token):
            identifiers.append(identifier)
            terms.append(identifier.whole)
        elif len(words) > 1:
            terms.append(token)
    return QueryTerms(tuple(dict.fromkeys(terms or stop_words)), tuple(dict.fromkeys(identifiers)))


def term_key(term: str) -> int:
    return int.from_bytes(hashlib.blake2b(term.encode(), digest_size=8).digest(), signed=True)


def label_key(label: str) -> int:
    """The key of a tag or category, which match in any letter case. An empty one is 0."""
    return term_key(unicodedata.normalize("NFC", label).casefold()) if label else 0


def _tokens(text: str) -> Iterator[tuple[str | None, str]]:
    for match in _TOKEN.finditer(_APOSTROPHE.sub("", fold(text))):
        yield match.lastgroup, match[0]


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _split(token: str) -> list[str]:
    """The words of a compound. A version number stays whole, less its v."""
    if token.isalnum():
        return [token]
    words: list[str] = []
    for piece in re.split(r"[-_]+", token):
        version = _VERSION.fullmatch(piece)
        words += [version[1]] if version else piece.split(".")
    return words


def _identifier(token: str) -> Identifier | None:
    if token.isalpha() or len(token) > 200:
        return None
    if _HEX_ID.fullmatch(token):
        shape = f"hex{len(token)}"
    elif _CODE.fullmatch(token):
        shape = re.sub(r"\d+", "0", token.removeprefix("v"))
    else:
        return None
    parts = tuple(map(_stem, _split(token)))
    return Identifier(whole=token if len(parts) > 1 else parts[0], parts=parts, shape=f"~{shape}")


def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer("english")
    return str(_per_thread.stemmer.stemWord(word))
