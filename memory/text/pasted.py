"""Finds the question in a long message that is mostly pasted text, such as a log or a mail."""

import re
from typing import NamedTuple

from memory.text.passages import SENTENCE
from memory.text.small_talk import is_small_talk

# A shorter message is one question, and its other sentences are its context.
PASTED_CHARS = 200
QUESTION_CHARS = 300

_ASKS = re.compile(
    r"\W*(?:(?:so|and|but|anyway|also|now|ok|please|question)\W+)*(?:what|when|where|which|who|why"
    r"|how|(?:do|does|did|is|are|can|could|should) (?:I|we|you|there)"
    r"|I (?:need|want)|tell me|remind me|find|look up)\b|.*[?？]$",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"\b(?:this|these|that|those|it|they|them|above|below|here)\b", re.I)


class Asked(NamedTuple):
    """If it `stands_alone`, it does not seem to be about the pasted text."""

    question: str
    stands_alone: bool


def question_within(message: str) -> Asked | None:
    """People ask at the end, or else at the start. None if it is not mostly something else."""
    if len(message) <= PASTED_CHARS:
        return None
    sentences = [each for each in SENTENCE.findall(message) if not is_small_talk(each)]
    asks = [bool(_ASKS.match(each.strip())) for each in sentences]
    if len(sentences) < 2:
        return None
    if not any(asks):
        last = sentences[-1]
        return Asked(last, stands_alone=False) if len(last) <= QUESTION_CHARS else None
    last_ask = max(place for place, is_ask in enumerate(asks) if is_ask)
    # A signature may follow.
    is_near_the_end = sum(map(len, sentences[last_ask + 1 :])) < PASTED_CHARS // 2
    first = end = last_ask if is_near_the_end or not asks[0] else 0
    while first > 0 and asks[first - 1]:
        first -= 1
    while end < len(asks) and asks[end]:
        end += 1
    question = " ".join(sentences[first:end])
    if len(question) > QUESTION_CHARS:  # The pasted text ran into it without a full stop.
        question = question[-QUESTION_CHARS // 2 :].partition(" ")[2]
    if 2 * len(question) > len(message):
        return None
    return Asked(question, stands_alone=not _POINTS_BACK.search(question))
