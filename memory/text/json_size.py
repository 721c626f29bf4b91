"""Parsed, JSON of many small values takes forty times its size. So it is measured first."""

from itertools import accumulate

# More than 500 notes can have with every label, tag and link.
MAX_VALUES = 100_000
_PIECE = 2**18


def has_more_values(text: str, most: int = MAX_VALUES) -> bool:
    """Whether it has more than about that many. It need not be valid."""
    if len(text) <= most or not _has_more_separators(text, most):
        return False
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    # A value and its key have four quotes at most.
    if unescaped.count('"') > 4 * most:
        return True
    return _has_more_separators("".join(unescaped.split('"')[::2]), most)


def _has_more_separators(text: str, most: int) -> bool:
    pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
    counts = (sum(map(piece.count, ",[{")) for piece in pieces)
    return any(total > most for total in accumulate(counts))
