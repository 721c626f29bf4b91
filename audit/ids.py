"""Finds an ID in text that was pasted, or read from a row that may be damaged."""

import re
from contextlib import suppress
from uuid import UUID

AN_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def id_in(text: str) -> UUID | None:
    """The one ID in the text, which may have come with its quotes, its JSON key or its address."""
    found = set(AN_ID.findall(text.lower()))
    with suppress(ValueError):
        return UUID(found.pop() if len(found) == 1 else text.strip(" \t\"'"))
    return None
