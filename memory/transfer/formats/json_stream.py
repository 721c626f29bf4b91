"""Reads the objects of a JSON array one at a time, so that the file need not fit in memory.

ijson would do, but one half of a surrogate pair, which chats do hold, makes it give up the file or
change a letter. And its memory grows with the square of the nesting.
"""

import codecs
import json
import re
from collections.abc import Iterator
from typing import IO, Any

from heartwood.errors import Invalid
from memory.text.json_size import has_more_values

PIECE_BYTES = 2**18
MAX_ITEM_CHARS = 64 * 2**20
MAX_ITEM_VALUES = 1_000_000

_BETWEEN = re.compile(r"[\s,\[\]\ufeff\x1a]*+")
# The longest token that a cut can spoil, which is a pair of escapes.
_TOKEN_CHARS = 12


def read_items(file: IO[bytes]) -> Iterator[Any]:
    """Items that follow each other without an array are read too. A fault ends the reading."""
    window = _Window(file)
    while window.reach_item():
        yield window.take_item()


class _Window:
    def __init__(self, file: IO[bytes]) -> None:
        opening = file.read(4)
        self._file, self._start, self._depth = file, 0, 0
        self._characters = codecs.getincrementaldecoder(json.detect_encoding(opening))()
        self._json = json.JSONDecoder(strict=False)
        self._text = self._decoded(opening)

    def reach_item(self) -> bool:
        while True:
            between = match[0] if (match := _BETWEEN.match(self._text, self._start)) else ""
            self._start += len(between)
            self._depth += between.count("[") - between.count("]")
            if self._start < len(self._text):
                return True
            if not self._widen():
                if self._depth > 0:
                    raise Invalid("It is cut short.")
                return False

    def take_item(self) -> Any:
        while True:
            try:
                item, self._start = self._json.raw_decode(self._text, self._start)
            except json.JSONDecodeError as error:
                is_near_end = error.pos > len(self._text) - _TOKEN_CHARS
                if not (is_near_end or error.msg.startswith("Unterminated string")):
                    raise Invalid("It is not valid JSON.") from None
                if not self._widen():
                    raise Invalid("It is cut short.") from None
            except (RecursionError, ValueError):
                raise Invalid("It is nested too deeply, or holds too long a number.") from None
            else:
                return item

    def _widen(self) -> bool:
        """It doubles, so that a long item is parsed only a few times."""
        rest = self._text[self._start :]
        data = self._file.read(max(PIECE_BYTES, min(len(rest), MAX_ITEM_CHARS - len(rest))))
        self._text, self._start = rest + self._decoded(data), 0
        if len(rest) > MAX_ITEM_CHARS or has_more_values(self._text, MAX_ITEM_VALUES):
            raise Invalid("It holds a conversation that is too large to read.")
        return bool(data)

    def _decoded(self, data: bytes) -> str:
        try:
            return self._characters.decode(data)
        except UnicodeError:
            raise Invalid("It is damaged, or not Unicode.") from None
