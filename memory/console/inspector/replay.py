"""Lays a finished run out on the replay's timeline. The browser only shows what is due."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from memory.console.inspector.wording import Headline, count
from memory.inspector.board import Board, BoardNote
from memory.inspector.causes import Absence
from memory.recall.outcomes import Reason

# The second at which each stage begins, and at which the outcome shows.
STAGES = {"Query": 0, "Filters": 10, "Context slots": 30, "Answer": 52}
SCORED = 4
END = 60

_DROPPED_IN_PACKING = (Reason.BUDGET, Reason.RANK)
_ORDER = [*Absence, *Reason]


@dataclass(frozen=True)
class Beat:
    """At `second`, the outcomes of `rows` appear."""

    second: float
    caption: str
    rows: Sequence[BoardNote] = ()


def events_of(board: Board, headline: Headline, answer: str) -> list[Beat]:
    scored = sum(row.candidate is not None for row in board.rows)
    read = f" The reader reads {len(board.read)}." if board.read else ""
    return [
        Beat(STAGES["Query"], "The question is asked."),
        Beat(SCORED, f"{count(scored, 'candidate')} scored.{read}"),
        *_spread(_filtering(board), STAGES["Filters"], STAGES["Context slots"]),
        *_spread(_packing(board), STAGES["Context slots"], STAGES["Answer"]),
        Beat(STAGES["Answer"], answer),
        Beat(END, f"Outcome: {headline.title[0].lower()}{headline.title[1:]}."),
    ]


def _filtering(board: Board) -> list[tuple[str, list[BoardNote]]]:
    dropped = [row for row in board.rows if row.cause not in (None, *_DROPPED_IN_PACKING)]
    dropped.sort(key=lambda row: (_ORDER.index(row.cause), row.detail))
    groups = [list(rows) for _, rows in groupby(dropped, lambda row: row.detail)]
    return [_dropping(rows) for rows in groups] or [("The filters drop nothing.", [])]


def _packing(board: Board) -> list[tuple[str, list[BoardNote]]]:
    steps = []
    for row in board.rows:
        if row.slot and row.candidate:
            words = count(row.candidate.words, "word")
            steps.append((f"Slot {row.slot} takes {row.title} ({words}).", [row]))
        elif row.cause is Reason.BUDGET:
            steps.append(_dropping([row]))
    outranked = [row for row in board.rows if row.cause is Reason.RANK]
    for detail in dict.fromkeys(row.detail for row in outranked):
        steps.append(_dropping([row for row in outranked if row.detail == detail]))
    return steps or [("Nothing is left to put in the context.", [])]


def _dropping(rows: list[BoardNote]) -> tuple[str, list[BoardNote]]:
    what = rows[0].title if len(rows) == 1 else count(len(rows), "note")
    needed = sum(row.needed for row in rows)
    return f"Dropped {what}: {rows[0].detail}." + (f" {needed} needed." if needed else ""), rows


def _spread(steps: list[tuple[str, list[BoardNote]]], start: int, end: int) -> list[Beat]:
    gap = (end - start) / len(steps)
    return [Beat(round(start + gap * n, 1), *step) for n, step in enumerate(steps)]
