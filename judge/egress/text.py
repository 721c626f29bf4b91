"""Puts text in the one form that is both scanned and sent."""

import re
import unicodedata
from functools import lru_cache

from heartwood.unicode import normalized

# Control and format characters, and lone surrogates.
UNSEEN_CATEGORIES = {"Cc", "Cf", "Cs"}
# Letters and marks that draw nothing either: fillers, the grapheme joiner, variation selectors.
UNSEEN_CODE_POINTS = {
    *(0x034F, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x3164, 0xFFA0),
    *range(0x180B, 0x1810),
    *range(0xFE00, 0xFE10),
    *range(0xE0100, 0xE01F0),
}
# The hyphen, the non-breaking hyphen, the figure dash, the en dash and the minus sign.
HYPHENS = "\u2010\u2011\u2012\u2013\u2212"
LONGEST_WORD = 80
# The rest of a word, and any further words with digits in them.
RUN_ON = re.compile(r"\S*(?:[\s>]++[^\s\d]*\d\S*)*")


def normalize(text: str) -> str:
    """NFKC, with ASCII digits and hyphens, and without what could split a token unseen."""
    if text.isascii() and text.isprintable():
        return text
    plain = text.translate({ord(character): _plain(character) for character in set(text)})
    return normalized("NFKC", plain)


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    if character in "\t\n\v\f\r":
        return character
    if ord(character) in UNSEEN_CODE_POINTS or unicodedata.category(character) in UNSEEN_CATEGORIES:
        return ""
    if character in HYPHENS:
        return "-"
    return str(unicodedata.decimal(character, character))


def widen(passage: str, *, within: str) -> str:
    """The passage with the rest of any address or spaced number that its ends cut in two."""
    start = within.index(passage)
    end = start + len(passage)
    # What comes before is read backwards.
    before = RUN_ON.match(within[max(start - LONGEST_WORD, 0) : start][::-1])
    after = RUN_ON.match(within[end : end + LONGEST_WORD])
    return within[start - (before.end() if before else 0) : end + (after.end() if after else 0)]


def trim(text: str, max_bytes: int) -> str:
    """The start of the text, ending at a space where one is near."""
    encoded = text.encode()
    if len(encoded) <= max_bytes:
        return text
    start = encoded[:max_bytes].decode(errors="ignore")
    last_space = start.rfind(" ", max(len(start) - LONGEST_WORD, 1))
    return start[:last_space] if last_space > 0 else start
