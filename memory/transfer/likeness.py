"""Whether one text may be an edit of another."""

import re

from memory.text.words import ALPHABETIC_UNSPACED, IDEOGRAPHIC

# A template gives these to unrelated notes: headings, and the names in front of values.
_FRAME = re.compile(r"^(?:#{1,6} .*|[^:.\n]{1,40}:(?!\S))", re.MULTILINE)
_WORD = re.compile(
    rf"[{IDEOGRAPHIC}{ALPHABETIC_UNSPACED}]{{1,2}}|[^\W{IDEOGRAPHIC}{ALPHABETIC_UNSPACED}]+"
)
COMPARED_CHARS = 50_000
# Fewer words than this show neither that texts are alike, nor that they are not.
TELLING_WORDS = 3


def resembles(one: str, other: str) -> bool:
    """They share most of their words, or one only adds to the other."""
    fewer, more = sorted((_words(one), _words(other)), key=len)
    shared = len(fewer & more)
    return 2 * shared >= 0.6 * (len(fewer) + len(more)) or shared == len(fewer) >= TELLING_WORDS


def is_unlike(one: str, other: str) -> bool:
    return min(len(_words(one)), len(_words(other))) >= TELLING_WORDS and not resembles(one, other)


def _words(text: str) -> set[str]:
    text = text[:COMPARED_CHARS].casefold()
    return set(_WORD.findall(_FRAME.sub("", text)) or _WORD.findall(text) or [text])
