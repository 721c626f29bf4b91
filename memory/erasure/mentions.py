"""Whether a query names someone."""

import re
from collections.abc import Callable

from memory.text.keywords import fold
from memory.text.words import ALPHABETIC_UNSPACED, IDEOGRAPHIC

# In other scripts, and before Hangul's suffixes, no space marks where a name ends.
SPACED_LETTER = rf"[^\W_{IDEOGRAPHIC}{ALPHABETIC_UNSPACED}\uac00-\ud7af]"
NOT_INSIDE_A_WORD = rf"(?:(?<!{SPACED_LETTER})|(?!{SPACED_LETTER}))"


def mentions_of(name: str) -> Callable[[str], bool]:
    """Finds the name in any case and with any accents, but not "Al" in "also"."""
    # A name of nothing but invisible characters must not become a pattern that matches all.
    if not (words := fold(name).split()):
        return lambda text: False
    spelled = r"\s+".join(map(re.escape, words))
    pattern = re.compile(NOT_INSIDE_A_WORD + spelled + NOT_INSIDE_A_WORD)
    return lambda text: pattern.search(fold(text)) is not None
