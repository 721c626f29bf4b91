"""What an import did, and what it has to say about single files and rows."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum


class Result(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True)
class Notice:
    """`result` is None for a warning about a note that was imported."""

    where: str
    message: str
    result: Result | None


@dataclass
class ImportReport:
    counts: Counter[Result] = field(default_factory=Counter)
    notices: list[Notice] = field(default_factory=list)
    other_files: int = 0
    undated: int = 0
    other_keys: Counter[str] = field(default_factory=Counter)
    # The names of the tables' columns, each with the number of tables that have it.
    columns: Counter[str] = field(default_factory=Counter)

    def add(self, result: Result, where: str = "", message: str = "") -> None:
        self.counts[result] += 1
        if message:
            self.notices.append(Notice(where, message, result))

    def warn(self, where: str, message: str) -> None:
        self.notices.append(Notice(where, message, None))
