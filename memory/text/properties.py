"""A note's properties, which are the keys of an imported file that are not labels, as text."""

import json
import re
import textwrap
from collections.abc import Collection, Iterator
from typing import Any

from memory.text.keywords import fold, note_terms
from memory.text.passages import PASSAGE_CHARS, WHOLE_NOTE_CHARS

# Holds the file's path when the file names a `source` of its own.
PATH_KEY = "file"
KEY_CHARS = 60
MOST_ALIASES = 50

_BRACKETS = re.compile(r"\[\[|\]\]")
# A word, but no part of a date, a code or an address.
_WORD = re.compile(r"(?<!\S)\W?(?!true\b|false\b)[^\W\d_]{2}(?![^\s\d/]*+[\d/])")


def read_properties(stored: str) -> dict[str, Any]:
    return {key: _with_links(value) for key, value in json.loads(stored or "{}").items()}


def bare_link(value: Any) -> str | None:
    """To YAML, `related: [[Note]]` is a list in a list. Its author meant a link."""
    match value:
        case [[str(name) | int(name)]] if name != "" and not isinstance(name, bool):
            return f"[[{name}]]"
    return None


def _with_links(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_links(each) for key, each in value.items()}
    if isinstance(value, list):
        return bare_link(value) or list(map(_with_links, value))
    return value


def in_words(value: Any) -> str:
    """Empty for a property that has no value."""
    if isinstance(value, dict):
        said = {key: in_words(each) for key, each in value.items()}
        return ", ".join(f"{key}: {text}" for key, text in said.items() if text)
    if isinstance(value, list):
        return ", ".join(filter(None, map(in_words, value)))
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value)


def aliases_in(properties: dict[str, Any]) -> list[str]:
    found: list[Any] = []
    for key, value in properties.items():
        if key.lower() in ("alias", "aliases"):
            found += value if isinstance(value, list) else in_words(value).split(",")
    names = (_BRACKETS.sub("", in_words(each)).strip() for each in found[:MOST_ALIASES])
    return list(filter(None, names))


def property_lines(stored: str) -> list[str]:
    """Such as "director: Ridley Scott". A long value takes several, each with its key."""
    return list(_lines(read_properties(stored))) if stored else []


def _lines(properties: dict[str, Any]) -> Iterator[str]:
    for key, value in properties.items():
        name = " ".join(key.split())[:KEY_CHARS]
        text = " ".join(_BRACKETS.sub("", in_words(value)).split())
        parts = textwrap.wrap(text, PASSAGE_CHARS) if len(text) > PASSAGE_CHARS else [text]
        yield from (f"{name}: {part}" for part in parts if part)


def meaningful(lines: list[str]) -> str:
    """As many as the model can read of those that have words, and not just IDs or dates."""
    return "\n".join(_fitting([each for each in lines if _WORD.search(each.partition(": ")[2])]))


def excerpt(lines: list[str], terms: Collection[str], *, filled: bool) -> str:
    """The lines that hold most of the keywords, in order. If `filled`, others fill the room."""

    def held(line: str) -> int:
        # Stemming is slow, and seldom changes how a word begins.
        folded = fold(line)
        may_hold = any(term[:2] in folded for term in terms)
        return len(set(note_terms(line)).intersection(terms)) if may_hold else 0

    counts = {line: held(line) for line in lines}
    wanted = [line for line in counts if filled or counts[line]]
    chosen = _fitting(sorted(wanted, key=lambda line: -counts[line]))
    return "\n".join(line for line in counts if line in chosen)


def with_properties(text: str, lines: str, *, title: str) -> str:
    """They come first, as in a file, unless the text only names the note."""
    if not lines:
        return text
    return f"{text}\n{lines}" if text == title else f"{lines}\n\n{text}"


def _fitting(lines: list[str]) -> list[str]:
    fitting, room = [], WHOLE_NOTE_CHARS
    for line in lines:
        if len(line) <= room:
            fitting.append(line)
            room -= len(line) + 1
    return fitting
