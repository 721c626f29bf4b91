"""What an import did, and what it has to say about single files and rows."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PurePosixPath
from uuid import UUID

from memory.models import Revision

NAMES_A_TYPE = 5
TYPES_SHOWN = 12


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


@dataclass(frozen=True)
class Sample:
    """A note as it will read. The revision is not stored."""

    where: str
    revision: Revision
    result: Result


@dataclass(frozen=True)
class Replaced:
    """A note that a file updates, under the title that it has had so far."""

    where: str
    note_id: UUID
    title: str


@dataclass
class ImportReport:
    counts: Counter[Result] = field(default_factory=Counter)
    notices: list[Notice] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)
    undated: int = 0
    # About how many notes the file that is being read has left.
    to_come: int = 0
    other_keys: Counter[str] = field(default_factory=Counter)
    # The names of the tables' columns, each with the number of tables that have it.
    columns: Counter[str] = field(default_factory=Counter)
    assumed_encodings: Counter[str] = field(default_factory=Counter)
    # Where the exported notes live that were not copied, for lack of a named space.
    other_spaces: Counter[str] = field(default_factory=Counter)
    # Whether it mattered that an earlier file had the same name.
    met_namesakes: bool = False
    # Only a preview has these two, and only an import that wrote something an ID.
    samples: list[Sample] = field(default_factory=list)
    replaced: list[Replaced] = field(default_factory=list)
    import_id: UUID | None = None

    @property
    def written(self) -> int:
        return self.counts[Result.CREATED] + self.counts[Result.UPDATED]

    @property
    def left_out(self) -> str:
        """The files that were not read: by name, or by type where there are many."""
        by_type = defaultdict(list)
        for name in self.other_files:
            path = PurePosixPath(name)
            by_type[path.suffix.lower()].append(path.name[-60:])
        said = [
            ", ".join(names)
            if len(names) <= NAMES_A_TYPE
            else f"{len(names):,} {suffix[:20] or 'untyped'} files"
            for suffix, names in sorted(by_type.items(), key=lambda each: -len(each[1]))
        ]
        count, more = len(self.other_files), " and more" * (len(said) > TYPES_SHOWN)
        files = "1 file" if count == 1 else f"{count:,} files"
        listed = ", ".join(said[:TYPES_SHOWN])
        return f"Left out {files} of other types: {listed}{more}." if count else ""

    def add(self, result: Result, where: str = "", message: str = "") -> None:
        self.counts[result] += 1
        if message:
            self.notices.append(Notice(where, message, result))

    def warn(self, where: str, message: str) -> None:
        self.notices.append(Notice(where, message, None))
