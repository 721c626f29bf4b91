"""The bytes of a chain row, and their hash."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import TypeAlias

Value: TypeAlias = "str | int | bool | Sequence[Value] | Mapping[str, Value] | None"

# What the first row gives as its `prev`.
NO_PREVIOUS_ROW = "0" * 64


def encode(fields: Mapping[str, Value]) -> str:
    """Sorted, compact, ASCII-only JSON on one line."""
    _refuse_floats(fields)
    return json.dumps(fields, sort_keys=True, separators=(",", ":"))


def row_hash(row: bytes) -> bytes:
    """The zero byte makes a row's hash an RFC 6962 leaf hash too."""
    return hashlib.sha256(b"\x00" + row).digest()


def millionths(score: float) -> int:
    return round(score * 1_000_000)


def _refuse_floats(value: object) -> None:
    """Languages print floats differently, so an outsider could not re-encode one reliably."""
    if isinstance(value, float):
        raise TypeError("A chain row holds no floats. Use millionths().")
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            _refuse_floats(item)
