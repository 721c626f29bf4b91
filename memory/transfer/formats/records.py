"""What every format yields: keys and values, spelled as the file spells them."""

import re
from dataclasses import dataclass
from typing import TypeAlias

from heartwood.unicode import normalized

Value: TypeAlias = str | int | float | bool | list["Value"] | dict[str, "Value"] | None

MAX_DEPTH = 20

# The keys under which a row may give its text, the likeliest first.
BODY_KEYS = ("body", "text", "content", "fact", "memory", "note", "notes")

# The labels that guard a note, which must never be lost to a slip.
PROTECTING_KEYS = ("classification", "personaldata")

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(\.[0-9]{1,17})?")


@dataclass(frozen=True)
class Record:
    """A document, which has a `body`, or a row, which has a `line` and its text among `fields`."""

    fields: dict[str, Value]
    body: str | None = None
    line: int | None = None
    # What format 1 made of the same file, if that was less.
    former: "Record | None" = None
    # For a row that shares its line: what the report calls it.
    name: str = ""
    # What tells it from the other rows of its file, or from those of any file.
    key: str = ""
    lasting_key: str = ""
    # mem0's `user_id`.
    owner: str = ""


@dataclass(frozen=True)
class BadRow:
    line: int
    cause: str
    name: str = ""
    is_skipped: bool = False


def count_values(value: Value) -> int:
    if not isinstance(value, list | dict):
        return 1
    return 1 + sum(map(count_values, value.values() if isinstance(value, dict) else value))


def plain_key(key: str) -> str:
    """Makes one key of `occurred_at`, `Occurred At` and `occurredAt`."""
    return "".join(filter(str.isalnum, key.casefold()))


def keyword(text: str) -> str:
    return normalized("NFKC", text).casefold().removesuffix(".")


def number_or_text(spelling: str) -> int | float | str:
    """A number only if it would be written back the same: 1.10 and 007 stay text."""
    if match := _NUMBER.fullmatch(spelling):
        number = float(spelling) if match[1] else int(spelling)
        if repr(number) == spelling:
            return number
    return spelling


def with_plain_newlines(text: str) -> str:
    return text.replace("\r\r\n", "\r\n").replace("\r\n", "\n").replace("\r", "\n")


def unfenced(text: str) -> str:
    """Without the code fence that comes along from a chat. Lines keep their numbers."""
    if "```" not in text:
        return text
    opening, newline, rest = text.partition("\n")
    if re.fullmatch(r"```\w*", opening.strip()) and rest.rstrip().endswith("\n```"):
        return newline + rest.rstrip().removesuffix("```")
    return text


def quoted(text: str) -> str:
    """A piece of a file, short and printable enough for a message."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
