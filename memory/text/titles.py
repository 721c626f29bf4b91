import re

DERIVED_TITLE_CHARS = 80

_FIRST_LINE = re.compile(r"(?:#{1,6} +)?(\S[^\r\n]{0,400})")


def title_from(body: str) -> str:
    """The title of a note that was given none: its first line, shortened."""
    match = _FIRST_LINE.search(body)
    line = " ".join(match[1].split()) if match else ""
    if len(line) <= DERIVED_TITLE_CHARS:
        return line
    return line[:DERIVED_TITLE_CHARS].rsplit(" ", 1)[0] + "…"
