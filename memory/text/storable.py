import re

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def unstorable(text: str) -> str | None:
    """Why this text cannot be stored alike on both databases, if it cannot."""
    if match := _UNSTORABLE.search(text):
        what = "a NUL character" if match[0] == "\x00" else "half of a surrogate pair"
        return f"It holds {what} (U+{ord(match[0]):04X}) at position {match.start()}. Remove it."
    return None
