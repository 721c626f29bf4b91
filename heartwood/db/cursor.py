"""A place in a list that is ordered by time and ID."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self
from uuid import UUID

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True)
class Cursor:
    """The place just after a row. It holds while rows come and go, even that one."""

    time: datetime
    row_id: UUID

    def __str__(self) -> str:
        return f"{(self.time - _EPOCH) // _MICROSECOND}.{self.row_id.hex}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError."""
        microseconds, _, row_id = text.partition(".")
        try:
            return cls(_EPOCH + int(microseconds) * _MICROSECOND, UUID(row_id))
        except OverflowError as error:
            raise ValueError(text) from error
