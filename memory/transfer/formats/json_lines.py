"""JSON Lines: one object a note. An array, or objects that span lines, are read too."""

import json
import re
from collections.abc import Iterator

from memory.text.json_size import MAX_VALUES, has_more_values
from memory.transfer.formats.records import (
    MAX_DEPTH,
    BadRow,
    Record,
    Value,
    number_or_text,
    quoted,
    unfenced,
    with_plain_newlines,
)

# Room for a note of the largest size with every character escaped.
MAX_ROW_CHARS = 7 * 2**20

# An object that holds other systems' memories may be larger than any row.
_LIST = re.compile(r'"(?:results|memories|entities)"\s*:\s*\[')
# Between objects: white space, an array's punctuation, the marks of joined files, and comments.
_BETWEEN = re.compile(r"(?:[\s,\[\]\ufeff]++|(?://|#)[^\n]*+)*+")
_NEXT_OBJECT = re.compile(r"\n[^\S\n]{0,8}(?=\{)")


def read_json_lines(text: str, most_values: int = MAX_VALUES) -> Iterator[Record | BadRow]:
    text = unfenced(with_plain_newlines(text))
    has_room = bool(_LIST.search(text)) and not has_more_values(text, most_values)
    decoder = json.JSONDecoder(
        object_pairs_hook=_without_repeats,
        parse_float=number_or_text,
        parse_int=number_or_text,
        # Python and pandas write NaN for an empty cell.
        parse_constant=lambda name: None if name == "NaN" else name,
    )
    line, counted, start = 1, 0, 0
    while (start := _skip_separators(text, start)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, start = _decode_at(decoder, text, start, has_room=has_room)
        except (ValueError, RecursionError) as error:
            yield BadRow(line, _cause(error))
            start = _after_bad_row(text, start)
            continue
        if not isinstance(value, dict):
            yield BadRow(line, 'It is not an object, such as {"body": "..."}.')
            start = _end_of_line(text, counted)
        elif _is_too_deep(value):
            yield BadRow(line, "It is nested too deeply.")
        else:
            yield Record(value, line=line)


def _decode_at(
    decoder: json.JSONDecoder, text: str, start: int, *, has_room: bool
) -> tuple[Value, int]:
    """An error costs as much as the text before it is long, so the decoder gets only a piece."""
    size = 4096
    while True:
        piece = text[start : start + size]
        try:
            value, length = decoder.raw_decode(piece)
        except json.JSONDecodeError as error:
            # No token spans lines, so an error before a line's end is not due to the cut.
            if len(piece) < size or "\n" in piece[error.pos :]:
                raise
            if size > MAX_ROW_CHARS or has_more_values(piece):
                if has_room and _LIST.search(piece):
                    return decoder.raw_decode(text, start)
                raise ValueError("It is too large to be a note, or a list of them.") from None
            size = min(4 * size, size + 2**20)
        else:
            return value, start + length


def _skip_separators(text: str, start: int) -> int:
    match = _BETWEEN.match(text, start)
    return match.end() if match else start


def _end_of_line(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _after_bad_row(text: str, start: int) -> int:
    """An object that spans lines is given up whole."""
    end = _end_of_line(text, start)
    if text[start:end].strip() != "{":
        return end
    following = _NEXT_OBJECT.search(text, end)
    return following.end() if following else len(text)


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
        if before.endswith(",") and after.startswith(("}", "]")):
            return f"It is not valid JSON: remove the comma before {after[0]}."
        return f"It is not valid JSON: {error.msg.removesuffix(' at').removesuffix(' starting')}."
    return "It is nested too deeply." if isinstance(error, RecursionError) else str(error)


def _without_repeats(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    fields: dict[str, Value] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) != value:
            raise ValueError(f"It gives {quoted(key)} twice.")
    return fields


def _is_too_deep(value: Value, depth: int = 0) -> bool:
    if not isinstance(value, list | dict):
        return False
    children = value.values() if isinstance(value, dict) else value
    return depth >= MAX_DEPTH or any(_is_too_deep(child, depth + 1) for child in children)
