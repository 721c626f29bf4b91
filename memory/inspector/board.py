"""One inspection, as the page shows it. Real notes and the lesson both end up here."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from memory.inspector.causes import Cause
from memory.inspector.suggestions import age_in_days
from memory.recall.outcomes import Candidate, Outcome
from memory.recall.question import Question


@dataclass(frozen=True, kw_only=True)
class BoardNote:
    """A note and its one outcome. It has no `candidate` if it never reached the stages."""

    note_id: UUID
    title: str
    text: str = ""
    space: str
    kind: str
    age_days: int
    candidate: Candidate | None = None
    cause: Cause | None
    detail: str | None
    slot: int | None = None
    needed: bool = False
    is_given: bool = False  # Itself, or a copy of it.
    fix: Question | None = None
    # Real notes age. These say when the run's own maximum age or the fix's will drop the note,
    # and in that case what else would keep it.
    too_old_from: datetime | None = None
    fix_ends: datetime | None = None
    lasting_fix: Question | None = None

    @property
    def is_missed(self) -> bool:
        return self.needed and not self.is_given


@dataclass(frozen=True)
class Board:
    outcome: Outcome
    rows: list[BoardNote]  # Best score first, then the notes without one.

    @property
    def tray(self) -> list[BoardNote]:
        return sorted((row for row in self.rows if row.slot), key=lambda row: row.slot or 0)

    @property
    def needed(self) -> list[BoardNote]:
        return [row for row in self.rows if row.needed]

    @property
    def missed(self) -> list[BoardNote]:
        return [row for row in self.rows if row.is_missed]

    @property
    def read(self) -> list[BoardNote]:
        return [row for row in self.rows if row.candidate and row.candidate.reader is not None]

    @property
    def needed_in_context(self) -> str:
        """How many of the needed notes reached the context, such as 0/2."""
        return f"{len(self.needed) - len(self.missed)}/{len(self.needed)}"

    @property
    def best_match(self) -> BoardNote | None:
        best = self.outcome.best_match
        return next((row for row in self.rows if best and row.note_id == best.note_id), None)


def row_for(
    candidate: Candidate, outcome: Outcome, *, now: datetime, needed: bool, fix: Question | None
) -> BoardNote:
    return BoardNote(
        note_id=candidate.note_id,
        title=candidate.title,
        text=candidate.text,
        space=candidate.space,
        kind=candidate.kind,
        age_days=age_in_days(candidate.occurred_at, outcome.question, now),
        candidate=candidate,
        cause=candidate.reason,
        detail=outcome.detail(candidate),
        slot=None if candidate.reason else outcome.results.index(candidate) + 1,
        needed=needed,
        is_given=outcome.gives(candidate),
        fix=fix,
    )
