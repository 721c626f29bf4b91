"""Chooses the passages that stand for a long note, and reads no more of it than those."""

from collections.abc import Callable
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memory.index.postings import Rows
from memory.index.stretches import read_stretches
from memory.index.table import Floats
from memory.text.passages import Span
from memory.text.words import count_words

WHOLE_NOTE_WORDS = 250
# Of a longer note, only this opening and its best passages are read.
OPENING_CHARS = 40 * WHOLE_NOTE_WORDS
EXCERPT_WORDS = 160
MOST_CHARS_READ = 12 * EXCERPT_WORDS
CONTEXT_SHARE = 0.7
WIDEST_KEPT_SPACE = 100
GAP = "\n\n…\n\n"


class Excerpt(NamedTuple):
    text: str
    # Those that `text` holds, best first.
    passages: tuple[str, ...]
    partial: bool


def excerpt_of(
    revision_id: UUID,
    opening: str,
    *,
    spans: NDArray[np.int32],
    scores: Floats,
    budget_words: int | None,
) -> Excerpt | None:
    """`spans` and `scores` are those of its passages. None if it was erased a moment ago."""
    spans = spans[_best_first(scores)]
    spans = spans[spans[:, 1] > spans[:, 0]]
    is_whole = len(opening) < OPENING_CHARS
    if not is_whole:
        spans = spans[np.cumsum(spans[:, 1] - spans[:, 0]) <= MOST_CHARS_READ]
    best_first = [(start, end) for start, end in spans.tolist()]

    if is_whole and count_words(opening) <= WHOLE_NOTE_WORDS:
        return Excerpt(opening, tuple(opening[slice(*each)] for each in best_first), partial=False)
    if is_whole:
        return _within_budget(lambda span: opening[slice(*span)], best_first, budget_words)
    text_at = read_stretches(revision_id, best_first, bridging=WIDEST_KEPT_SPACE)
    return text_at and _within_budget(text_at, best_first, budget_words)


def _best_first(scores: Floats) -> Rows:
    """A passage beside a good one is its context, and counts nearly as much."""
    padded = np.pad(np.maximum(scores, 0), 1)
    beside = np.maximum(padded[:-2], padded[2:])
    return np.argsort(-np.maximum(scores, CONTEXT_SHARE * beside), kind="stable")


def _within_budget(
    text_at: Callable[[Span], str], best_first: list[Span], budget_words: int | None
) -> Excerpt:
    room = min(EXCERPT_WORDS, budget_words or EXCERPT_WORDS) - count_words(text_at(best_first[0]))
    chosen = best_first[:1]
    for span in best_first[1:]:
        room -= count_words(text_at(span) + GAP)
        if room < 0:
            break
        chosen.append(span)
    merged: list[Span] = []
    for start, end in sorted(chosen):
        is_near = bool(merged) and start - merged[-1][1] <= WIDEST_KEPT_SPACE
        adjoins = is_near and not text_at((merged[-1][1], start)).strip()
        merged.append((merged.pop()[0] if adjoins else start, end))
    return Excerpt(GAP.join(map(text_at, merged)), tuple(map(text_at, chosen)), partial=True)
