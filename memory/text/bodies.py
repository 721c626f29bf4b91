"""A note's text as it is stored: its default title, and what it may not hold."""

import re

DERIVED_TITLE_CHARS = 80

_FIRST_LINE = re.compile(r"(?:#{1,6} +)?(\S[^\r\n]{0,400})")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def title_from(body: str) -> str:
    """The title of a note that was given none: its first line, shortened."""
    match = _FIRST_LINE.search(body)
    line = " ".join(match[1].split()) if match else ""
    if len(line) <= DERIVED_TITLE_CHARS:
        return line
    return line[:DERIVED_TITLE_CHARS].rsplit(" ", 1)[0] + "…"


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def unstorable(text: str) -> str | None:
    """Why this text cannot be stored alike on both databases, if it cannot."""
    if match := _UNSTORABLE.search(text):
        what = "a NUL character" if match[0] == "\x00" else "half of a surrogate pair"
        return f"It holds {what} (U+{ord(match[0]):04X}) at position {match.start()}. Remove it."
    return None
