"""Three-way merging of text, a sentence or a line at a time."""

import re
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from memory.text.edits import BodyEdit, Operation

# A piece starts with what separates it from the last, so that appending changes no earlier one.
_BETWEEN_PIECES = re.compile(r"(?=\r\n)|(?<!\r)(?=\n)|(?<=[.!?])(?= )")
_FIRST_SEPARATOR = re.compile(r"\A(?:\r?\n| )")
# Comparing takes quadratic time or worse. A longer stretch counts as one edit.
MAX_COMPARED = 1000


class _Edit(NamedTuple):
    start: int
    end: int
    pieces: tuple[str, ...]


def merged(base: str, ours: str, theirs: str) -> str | None:
    """`base` with the edits of both sides, or None if they overlap.

    Unlike in diff3, edits of neighbouring lines do not overlap: two writers often append in turn.
    """
    if base in (ours, theirs) or ours == theirs:
        return theirs if ours == base else ours
    old, *sides = map(_pieces, (base, ours, theirs))
    edits = sorted({edit for side in sides for edit in _edits(old, side)})
    if any(b.start < a.end or (a.start, a.end) == (b.start, b.end) for a, b in pairwise(edits)):
        return None
    result = old.copy()
    for edit in reversed(edits):
        result[edit.start : edit.end] = edit.pieces
    # Moving a sentence looks like deleting it, which must not pass for agreeing to delete it.
    deleted = _wordings(old) - (_wordings(sides[0]) & _wordings(sides[1]))
    if deleted & _wordings(result):
        return None
    return _FIRST_SEPARATOR.sub("", "".join(result))


def with_added_lines(base: str, ours: str, theirs: str) -> str | None:
    """If `theirs` only appends or prepends to `base`, `ours` with the same done to it."""
    additions = {
        Operation.APPEND: theirs.removeprefix(base),
        Operation.PREPEND: theirs.removesuffix(base),
    }
    edits = (BodyEdit(operation, content) for operation, content in additions.items())
    return next((edit.apply(ours) for edit in edits if edit.apply(base) == theirs), None)


def _pieces(text: str) -> list[str]:
    return _BETWEEN_PIECES.split(f"\n{text}")[1:]


def _wordings(pieces: list[str]) -> set[str]:
    return {piece.strip() for piece in pieces} - {""}


def _edits(old: list[str], new: list[str]) -> list[_Edit]:
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old), len(new)) > MAX_COMPARED:
        return [_Edit(head, head + len(old), tuple(new))]
    return [
        _Edit(head + start, head + end, tuple(new[new_start:new_end]))
        for tag, start, end, new_start, new_end in SequenceMatcher(a=old, b=new).get_opcodes()
        if tag != "equal"
    ]


def shared_start(first: list[str], second: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
