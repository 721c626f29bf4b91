"""Counts words for budgets, also in scripts that put no spaces between them."""

import re

# Thai, Lao, Myanmar and Khmer; then kana and Han.
ALPHABETIC_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
IDEOGRAPHIC = r"\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"

# A longer unbroken run, such as base64, counts as several words, or it would evade budgets.
LONGEST_WORD = 40

_WORD = re.compile(
    rf"[{IDEOGRAPHIC}]{{1,2}}|[{ALPHABETIC_UNSPACED}]{{1,4}}"
    rf"|[^\s{IDEOGRAPHIC}{ALPHABETIC_UNSPACED}\u3001\u3002\uff0c]{{1,{LONGEST_WORD}}}"
)


def count_words(text: str) -> int:
    words = text.split()
    if text.isascii() and max(map(len, words), default=0) <= LONGEST_WORD:
        return len(words)
    return len(_WORD.findall(text))
