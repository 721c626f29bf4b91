"""What changed between two texts, line by line, and word by word within a changed line."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from typing import Literal

from memory.text.merging import shared_start

CONTEXT_LINES = 3
MAX_COMPARED = 20_000
SECONDS_TO_COMPARE = 1.0

_WORDS = re.compile(r"\w+|\s+|.")


@dataclass(frozen=True)
class DiffLine:
    """`pieces` are its text in order, each with whether that piece is the part that changed."""

    kind: Literal["same", "added", "removed", "gap"]
    pieces: Sequence[tuple[str, bool]] = ()


class _Matcher(SequenceMatcher[str]):
    """Matching can take cubic time. Past its limits, what is left counts as changed."""

    def __init__(self, before: Sequence[str], after: Sequence[str], deadline: float) -> None:
        super().__init__(None, before, after)
        self._deadline = deadline

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        if time.monotonic() > self._deadline or max(ahi or 0, bhi or 0) > MAX_COMPARED:
            return Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def compare(before: str, after: str) -> Iterator[DiffLine]:
    old, new = _without_shared_ends(before.splitlines(), after.splitlines())
    deadline = time.monotonic() + SECONDS_TO_COMPARE
    for number, hunk in enumerate(_Matcher(old, new, deadline).get_grouped_opcodes(CONTEXT_LINES)):
        if number:
            yield DiffLine("gap")
        for change, old_start, old_end, new_start, new_end in hunk:
            removed, added = old[old_start:old_end], new[new_start:new_end]
            if change == "equal":
                yield from (DiffLine("same", [(text, False)]) for text in added)
            else:
                yield from _replacement(removed, added, deadline)


def _without_shared_ends(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Or one changed line would take a long note past the limits of matching."""
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    start, cut = max(head - CONTEXT_LINES, 0), max(tail - CONTEXT_LINES, 0)
    return old[start : len(old) - cut], new[start : len(new) - cut]


def _replacement(removed: list[str], added: list[str], deadline: float) -> Iterator[DiffLine]:
    pairs = [_by_word(old, new, deadline) for old, new in zip(removed, added, strict=False)]
    yield from (old for old, _ in pairs)
    yield from (DiffLine("removed", [(text, False)]) for text in removed[len(pairs) :])
    yield from (new for _, new in pairs)
    yield from (DiffLine("added", [(text, False)]) for text in added[len(pairs) :])


def _by_word(before: str, after: str, deadline: float) -> tuple[DiffLine, DiffLine]:
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    matcher = _Matcher(old, new, deadline)
    if matcher.ratio() < 0.5:
        # Marking nearly every word of a rewritten line helps nobody.
        return DiffLine("removed", [(before, False)]), DiffLine("added", [(after, False)])
    steps = matcher.get_opcodes()
    return (
        DiffLine("removed", [("".join(old[i:j]), step != "equal") for step, i, j, _, _ in steps]),
        DiffLine("added", [("".join(new[i:j]), step != "equal") for step, _, _, i, j in steps]),
    )
