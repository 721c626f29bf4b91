"""What a query's unknown word may stand for in a text: by a slip, cut short, or by initials."""

import re
import string
import threading
from functools import cache

import numpy as np
from numpy.typing import NDArray

from memory.text.identifiers import camel_case_words
from memory.text.keywords import fold
from memory.text.languages import STOP_WORDS

# One letter turns most shorter words into others.
MISSPELLED_LENGTHS = range(5, 25)
SHORTEST_PREFIX = 4
INITIALS_LENGTHS = range(2, 7)
# A shorter word that opens a sentence is as likely a first name.
LONGER_THAN_NAMES = 7

_WORD = re.compile(r"[^\W\d_]+")
_NUMERONYM = re.compile(r"([a-z])(\d\d?)([a-z])")
_DIGIT_WORDS = {"2": "two", "3": "three", "4": "four"}
_LINKS = ("of", "and", "for", "the", "to", "as", "a")
_NO_LINK = r"(?!(?:the|to|and|for)\b)"
_BETWEEN_INITIALS = rf"[ -](?:(?:{'|'.join(_LINKS)})[ -])?"

_loading = threading.Lock()


@cache
def _dictionary() -> NDArray[np.int64]:
    """As hashes, which take 1 MB where the words take 40. It includes common names."""
    from spellchecker import SpellChecker

    words = SpellChecker().word_frequency.keys()
    return np.sort(np.fromiter(map(hash, words), dtype=np.int64))


def load_dictionary() -> NDArray[np.int64]:
    with _loading:
        return _dictionary()


def is_english_word(word: str) -> bool:
    hashes, key = load_dictionary(), hash(word.lower())
    return bool(hashes[min(int(hashes.searchsorted(key)), len(hashes) - 1)] == key)


def could_be_a_slip(word: str) -> bool:
    """A real word is never taken for one, nor is a code."""
    is_plain = word.isascii() and word.isalpha() and word[1:].islower()
    return is_plain and len(word) in MISSPELLED_LENGTHS and not is_english_word(word)


def one_slip_from(word: str) -> set[str]:
    """With its first letter kept, since that makes opposites such as asynchronous."""
    word = word.lower()
    cuts = [(word[:place], word[place:]) for place in range(1, len(word) + 1)]
    return {
        *(head + tail[1:] for head, tail in cuts),
        *(head + tail[1:2] + tail[:1] + tail[2:] for head, tail in [("", word), *cuts]),
        *(
            head + letter + rest
            for head, tail in cuts
            for letter in string.ascii_lowercase
            for rest in (tail, tail[1:])
        ),
    } - {word}


def words_in(text: str) -> list[str]:
    return _WORD.findall(text)


def may_be_two_names(typed: str, stored: str) -> bool:
    """Of two words that are one slip apart. Fingers mostly swap or drop letters.

    Names differ in a vowel, an ending, an h or a doubled letter: Halvorson, Daniela, Marta, Philip.
    """
    if sorted(typed.lower()) == sorted(fold(stored)):
        return False
    is_ordinary = is_english_word(stored) and (stored.islower() or len(stored) >= LONGER_THAN_NAMES)
    if not typed.islower():
        return not stored.islower() or not is_ordinary
    if is_ordinary or not stored[1:].islower():
        return not is_ordinary
    shorter, longer = sorted((typed, fold(stored)), key=len)
    place = next(n for n in range(len(longer)) if shorter[n : n + 1] != longer[n])
    is_inner = len(shorter) < len(longer) and place < len(shorter)
    return not is_inner or longer[place] in ("h", longer[place - 1])


def holds_parts(text: str, parts: str) -> bool:
    """Whether these words stand together in it, plainly or within a camelCase name."""
    humps = " ".join(camel_case_words(text))
    return any(re.search(rf"(?i)\b{re.escape(parts)}\b", each) for each in (text, humps))


def could_be_cut_short(word: str) -> bool:
    is_plain = word.isascii() and word.isalpha() and word[1:].islower()
    return (is_plain and len(word) >= SHORTEST_PREFIX) or bool(_NUMERONYM.fullmatch(word))


def completions(word: str, text: str) -> list[str]:
    """Longer words for "elastic" or "i18n". But "intern" is not short for another plain word."""
    if numeronym := _NUMERONYM.fullmatch(word):
        first, count, last = numeronym.groups()
        return re.findall(rf"(?i)\b{first}[a-z]{{{count}}}{last}\b", text)
    longer = re.findall(rf"(?i)\b{word}[a-z]{{2,}}\b", text)
    return [each for each in longer if not (is_english_word(word) and is_english_word(each))]


def may_be_a_longer_name(typed: str, longer: str) -> bool:
    """Halvor is not Halvorsen. But Elastic is the first word of Elasticsearch."""
    rest = longer[len(typed) :]
    is_compound = len(rest) > SHORTEST_PREFIX and is_english_word(rest)
    return not (typed.islower() or longer.islower() or is_compound)


def could_be_initials(word: str) -> bool:
    has_form = bool(re.fullmatch(r"[2-4]?[A-Za-z]+", word)) and len(word) in INITIALS_LENGTHS
    return has_form and (
        word.removesuffix("s").isupper() or (word.islower() and not is_english_word(word))
    )


def phrases_with_initials(initials: str, text: str) -> list[str]:
    letters = initials if initials.islower() else initials.removesuffix("s")
    words = [_DIGIT_WORDS.get(letter) or f"{_NO_LINK}{letter}[a-z]+" for letter in letters]
    phrases = re.findall(rf"(?i)\b(?=({_BETWEEN_INITIALS.join(words)})\b)", text)
    return list(filter(_could_be_a_term, phrases))


def _could_be_a_term(phrase: str) -> bool:
    """Not "vegetarian and allergic to". A hyphen makes one word of "sign-on"."""
    words = phrase.lower().split()
    inner = set(words[1:-1]).difference(_LINKS)
    return STOP_WORDS.isdisjoint([words[0], words[-1], *inner])
