"""What a person may choose about an import."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from enum import StrEnum

from memory.transfer.formats.headers import FirstRow
from memory.transfer.formats.moments import DateOrder


class Namesakes(StrEnum):
    """What to do with the notes of earlier files that had the same names."""

    UPDATE = "update"
    KEEP = "keep"


@dataclass(frozen=True, kw_only=True)
class Options:
    encoding: str = ""
    date_order: DateOrder | None = None
    overwrite: bool = False
    namesakes: Namesakes | None = None
    text_columns: Sequence[str] = ()
    title_column: str = ""
    first_row: FirstRow | None = None
    # In which the day of a daily note begins.
    zone: tzinfo = UTC
    max_notes: int = 1_000_000
