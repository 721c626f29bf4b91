"""What a recall reads of a long note, and how parts of that are put together so that cuts show."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memory.index.stretches import read_stretches
from memory.index.table import Floats
from memory.recall.layout import Layout
from memory.text.markdown import Role
from memory.text.passages import Span

# Of a longer note, only this opening and what surrounds its best passages are read.
OPENING_CHARS = 10_000
CHARS_AROUND_BEST = 4000
CHARS_AROUND_OTHERS = 600
MOST_PASSAGES = 5
CAPTION_CHARS = 120
# A passage with less than this share of the best one's score would be padding.
WORTH_SHARE = 0.7
WIDEST_KEPT_SPACE = 100

GAP = "\n\n…\n\n"
_GAP_WITHIN = {Role.TABLE: "\n| … |\n", Role.CODE: "\n…\n"}
_FENCE = re.compile(r"`{3,}|~{3,}")


@dataclass(frozen=True, eq=False)
class Source:
    """`best` has the passages worth showing, best first. `whole` is None if not all was read."""

    layout: Layout
    spans: NDArray[np.int32]
    best: list[int]
    read: Container[int]
    text_at: Callable[[Span], str]
    whole: str | None

    def text(self, passage: int) -> str:
        return self.text_at(self._span(passage, passage))

    def chars(self, passages: range) -> int:
        start, end = self._span(passages[0], passages[-1])
        return end - start

    def context(self, passage: int) -> list[int]:
        """What it cannot be read without: its headings, its block's caption and its parents."""
        layout = self.layout
        return [*layout.headings(passage), *self._caption(passage), *layout.parents(passage)]

    def labelled(self, passage: int) -> str:
        """With its nearest heading, and for a row or an item its caption and its table's header."""
        layout = self.layout
        header = layout.parents(passage) if layout.kind(passage) is Role.TABLE else []
        passages = {*layout.headings(passage)[-1:], *self._caption(passage), *header, passage}
        return "\n".join(self.text(each).strip() for each in sorted(passages))

    def announces(self, passage: int) -> bool:
        return passage in self.read and self.text(passage).rstrip("*_ \r").endswith(":")

    def _caption(self, passage: int) -> list[int]:
        """Without "Never do this:" before it, an item says the opposite."""
        before, kind = self.layout.block(passage).start - 1, self.layout.kind(passage)
        if before < 0 or kind.is_heading or self.layout.kind(before) not in (Role.TEXT, Role.LIST):
            return []
        is_short = self.chars(self.layout.item(before)) <= CAPTION_CHARS
        is_caption = self.announces(before) or (is_short and kind is Role.TABLE)
        return [before] if is_caption else []

    def joined(self, passages: Iterable[int]) -> str:
        """In the note's order."""
        ordered = sorted(passages)
        parts = [self.text(ordered[0])]
        for before, passage in pairwise(ordered):
            parts += [self._between(before, passage), self.text(passage)]
        is_cut = ordered[-1] + 1 in self.layout.block(ordered[-1])
        ending = self._closing(ordered[-1]) or (GAP.rstrip() if is_cut else "")
        return "".join([*parts, ending])

    def _span(self, first: int, last: int) -> Span:
        return self.spans.item(first, 0), self.spans.item(last, 1)

    def _between(self, before: int, passage: int) -> str:
        if passage == before + 1:
            end, start = self.spans.item(before, 1), self.spans.item(passage, 0)
            return self.text_at((end, start)) if start - end <= WIDEST_KEPT_SPACE else "\n\n"
        is_within = passage in self.layout.block(before)
        gap = (
            _GAP_WITHIN.get(self.layout.kind(before), GAP)
            if is_within
            else self._closing(before) + GAP
        )
        return gap + " " * self.layout.indent(passage)

    def _closing(self, passage: int) -> str:
        """For a table or a code block that is cut after this passage."""
        block, kind = self.layout.block(passage), self.layout.kind(passage)
        if passage == block[-1] or kind not in _GAP_WITHIN:
            return ""
        fence = _FENCE.search(self.text(block.start)) if kind is Role.CODE else None
        return (_GAP_WITHIN[kind] + (fence[0] if fence else "")).rstrip()


def source_of(
    revision_id: UUID,
    opening: str,
    *,
    spans: NDArray[np.int32],
    shapes: NDArray[np.uint8],
    scores: Floats,
) -> Source | None:
    """`spans`, `shapes` and `scores` are its passages'. None if it was erased a moment ago."""
    layout = Layout(shapes)
    says_something = (spans[:, 1] > spans[:, 0]) & ~layout.labels
    best = _best_first(scores, says_something if says_something.any() else spans[:, 1] > 0)
    if len(opening) < OPENING_CHARS:
        return Source(
            layout, spans, best, range(len(spans)), lambda at: opening[slice(*at)], opening
        )
    read = set(_worth_reading(layout, spans, best))
    stretches = [(start, end) for start, end in spans[sorted(read)].tolist()]
    text_at = read_stretches(revision_id, stretches, bridging=WIDEST_KEPT_SPACE)
    return text_at and Source(layout, spans, best, read, text_at, None)


def _best_first(scores: Floats, among: NDArray[np.bool_]) -> list[int]:
    passages = np.flatnonzero(among)
    order = np.argsort(-scores[passages], kind="stable")
    best: list[int] = passages[order[:MOST_PASSAGES]].tolist()
    worth = WORTH_SHARE * max(scores.item(best[0]), 0)
    return [best[0], *(each for each in best[1:] if scores.item(each) >= worth)]


def _worth_reading(layout: Layout, spans: NDArray[np.int32], best: list[int]) -> Iterator[int]:
    for passage in best:
        reach = CHARS_AROUND_BEST if passage == best[0] else CHARS_AROUND_OTHERS
        start = spans.item(passage, 0)
        around = range(*spans[:, 0].searchsorted([start - reach, start + reach]).tolist())
        yield from around
        for each in (passage, around.start):
            yield from (*layout.headings(each), *layout.parents(each))
            yield max(layout.block(each).start - 1, 0)
