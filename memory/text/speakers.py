"""Who speaks in a turn of a conversation, such as "Ada: hello" or "[09:14] **Ada:** hello"."""

import re

from memory.text.keywords import note_terms

OPENING_CHARS = 100
_SPEAKER = re.compile(
    r"\s*(?:[\[(][^\])\n]*[\])]\s*)?\**([^\W\d_][\w.'’-]*)(?: [\w.'’-]+){0,2}\**:\**\s"
)


def speaker_of(opening: str) -> str:
    """The keyword of the speaker's first name, or nothing."""
    match = _SPEAKER.match(opening)
    return next(iter(note_terms(match[1])), "") if match else ""
