"""The bytes of a chain row, and their hash."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

Value: TypeAlias = "str | int | bool | Sequence[Value] | Mapping[str, Value] | None"

# What the first row gives as its `prev`.
NO_PREVIOUS_ROW = "0" * 64


def encode(fields: Mapping[str, Value]) -> str:
    """Sorted, compact, ASCII-only JSON on one line."""
    _refuse_floats(fields.values())
    return json.dumps(fields, sort_keys=True, separators=(",", ":"))


def row_hash(row: bytes) -> bytes:
    """The zero byte makes a row's hash an RFC 6962 leaf hash too."""
    return hashlib.sha256(b"\x00" + row).digest()


def millionths(score: float) -> int:
    return round(score * 1_000_000)


def _refuse_floats(values: Iterable[object]) -> None:
    """Languages print floats differently, so an outsider could not re-encode one reliably."""
    for value in values:
        if isinstance(value, str):
            continue
        if isinstance(value, float):
            raise TypeError("A chain row holds no floats. Use millionths().")
        if isinstance(value, dict):
            _refuse_floats(value.values())
        elif isinstance(value, (list, tuple)):
            _refuse_floats(value)
