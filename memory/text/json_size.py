"""Parsed, JSON of many small values takes forty times its size. So it is measured first."""

# More than 500 notes can have with every label, tag and link.
MAX_VALUES = 100_000


def has_more_values(text: str, most: int = MAX_VALUES) -> bool:
    """Whether it has more than about that many. It need not be valid."""
    if len(text) <= most or _separators(text) <= most:
        return False
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    # A value and its key have four quotes at most.
    if unescaped.count('"') > 4 * most:
        return True
    return _separators("".join(unescaped.split('"')[::2])) > most


def _separators(text: str) -> int:
    return sum(map(text.count, ",[{"))
