"""What the readers of ChatGPT's and Claude's exports yield, and what they share.

Neither format has a specification, and both change. So a missing or odd field counts as empty.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from heartwood.errors import Invalid
from memory.transfer.formats.moments import read_moment
from memory.transfer.formats.records import keyword

# "User" would be taken for the speaker in every question about users.
PERSON = "Me"

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class LeftOut(StrEnum):
    BRANCH = "messages of branches that were not kept"
    TOOL = "tool calls and their results"
    THOUGHT = "thoughts"
    HIDDEN = "hidden instructions"
    FILE = "pictures and files"
    SUMMARY = "summaries of conversations"
    UNKNOWN = "parts of an unknown kind"


@dataclass(frozen=True)
class Turn:
    id: str
    speaker: str
    text: str
    moment: datetime | None


@dataclass(frozen=True, kw_only=True)
class Chat:
    product: str
    id: str
    address: str
    title: str
    began: datetime | None
    turns: list[Turn] = field(default_factory=list)
    left_out: Counter[LeftOut] = field(default_factory=Counter)


def kept_branch(
    parents: dict[str, str], last: str, moment_of: Callable[[str], datetime | None]
) -> list[str]:
    """The IDs from the first message down to `last`, or without that to the newest leaf."""
    if last not in parents:
        inner = set(parents.values())
        leaves = (key for key in reversed(parents) if key not in inner)
        last = max(leaves, key=lambda key: moment_of(key) or _LONG_AGO, default="")
    branch: dict[str, None] = {}
    while last in parents and last not in branch:
        branch[last] = None
        last = parents[last]
    return list(reversed(branch))


def text_at(value: Any, *keys: str) -> str:
    found = _at(value, keys)
    return found if isinstance(found, str) else ""


def keyword_at(value: Any, *keys: str) -> str:
    return keyword(text_at(value, *keys).strip())


def speaker_for(role: str, product: str) -> str:
    return {"user": PERSON, "human": PERSON, "assistant": product}.get(role, "Someone")


def list_at(value: Any, *keys: str) -> list[Any]:
    found = _at(value, keys)
    return found if isinstance(found, list) else []


def moment_at(value: Any, *keys: str) -> datetime | None:
    found = _at(value, keys)
    try:
        return read_moment(str(found), None) if isinstance(found, str | int | float) else None
    except Invalid:
        return None


def is_set(value: Any, *keys: str) -> bool:
    return bool(_at(value, keys))


def paragraphs(texts: list[str]) -> str:
    return "\n\n".join(text.strip("\n").rstrip() for text in texts if text.strip())


def as_document(name: str, text: str, *, is_prose: bool) -> str:
    """Something that was written beside the chat, in a canvas or as an artifact."""
    fence = "````" if "```" in text else "```"
    return paragraphs([name and f"**{name}**", text if is_prose else f"{fence}\n{text}\n{fence}"])


def _at(value: Any, keys: tuple[str, ...]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
