"""Whether a query names someone."""

import re
from collections.abc import Callable

from memory.text.keywords import fold
from memory.text.words import ALPHABETIC_UNSPACED, IDEOGRAPHIC

Mentions = Callable[[str], bool]


# In other scripts, and before Hangul's suffixes, no space marks where a name ends.
SPACED_LETTER = rf"[^\W_{IDEOGRAPHIC}{ALPHABETIC_UNSPACED}\uac00-\ud7af]"


NOT_INSIDE_A_WORD = rf"(?:(?<!{SPACED_LETTER})|(?!{SPACED_LETTER}))"


# What joins the words of a name in prose, a file name or an address.
JOINER = r"[\s._-]"


BETWEEN_WORDS = re.compile(rf"(?<!{JOINER})(?<!^){JOINER}+(?!{JOINER}|$)")


def mentions_of(name: str) -> Mentions:
    """Finds the name with any case, accents and joiners, but not "Al" in "also"."""
    # A name of nothing but invisible characters must not become a pattern that matches all.
    if not (folded := fold(name).strip()):
        return lambda text: False
    spelled = f"{JOINER}+".join(map(re.escape, BETWEEN_WORDS.split(folded)))
    pattern = re.compile(NOT_INSIDE_A_WORD + spelled + NOT_INSIDE_A_WORD)
    return lambda text: pattern.search(fold(text)) is not None
