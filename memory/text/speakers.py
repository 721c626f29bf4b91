"""Who speaks in a turn of a conversation, such as "Ada: hello" or "[09:14] **Ada:** hello"."""

import re

from memory.text.keywords import note_terms

OPENING_CHARS = 100
_SPEAKER = re.compile(
    r"\s*(?:[\[(][^\])\n]*[\])]\s*)?\**([^\W\d_][\w.'’-]*)(?: [\w.'’-]+){0,2}\**:\**\s"
)


def first_name_in(opening: str) -> str:
    match = _SPEAKER.match(opening)
    return match[1] if match else ""


def speaker_term(first_name: str) -> str:
    """The keyword by which a query names them, or nothing."""
    return next(iter(note_terms(first_name)), "")
