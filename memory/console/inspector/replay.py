"""Lays a finished run out on the replay's timeline. The browser only shows what is due."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from memory.console.inspector.wording import Headline, count
from memory.inspection.board import Board, Row
from memory.inspection.causes import Absence
from memory.recall.outcomes import Reason

# The second at which each stage begins, and at which the outcome shows.
STAGES = {"Query": 0, "Filters": 10, "Context slots": 30, "Answer": 52}
SCORED = 4
END = 60

_DROPPED_IN_PACKING = (Reason.BUDGET, Reason.RANK)
_ORDER = [*Absence, *Reason]


@dataclass(frozen=True)
class Event:
    """At `second`, the outcomes of `rows` appear."""

    second: float
    caption: str
    rows: Sequence[Row] = ()


def events_of(board: Board, headline: Headline, answer: str) -> list[Event]:
    scored = sum(row.candidate is not None for row in board.rows)
    return [
        Event(STAGES["Query"], "The question is asked."),
        Event(SCORED, f"{count(scored, 'candidate')} scored."),
        *_spread(_filtering(board), STAGES["Filters"], STAGES["Context slots"]),
        *_spread(_packing(board), STAGES["Context slots"], STAGES["Answer"]),
        Event(STAGES["Answer"], answer),
        Event(END, f"Outcome: {headline.title[0].lower()}{headline.title[1:]}."),
    ]


def _filtering(board: Board) -> list[tuple[str, list[Row]]]:
    dropped = [row for row in board.rows if row.cause not in (None, *_DROPPED_IN_PACKING)]
    dropped.sort(key=lambda row: (_ORDER.index(row.cause), row.detail))
    groups = [list(rows) for _, rows in groupby(dropped, lambda row: row.detail)]
    return [_dropping(rows) for rows in groups] or [("The filters drop nothing.", [])]


def _packing(board: Board) -> list[tuple[str, list[Row]]]:
    steps = []
    for row in board.rows:
        if row.slot and row.candidate:
            words = count(row.candidate.words, "word")
            steps.append((f"Slot {row.slot} takes {row.title} ({words}).", [row]))
        elif row.cause is Reason.BUDGET:
            steps.append(_dropping([row]))
    if outranked := [row for row in board.rows if row.cause is Reason.RANK]:
        steps.append(_dropping(outranked))
    return steps or [("Nothing is left to put in the context.", [])]


def _dropping(rows: list[Row]) -> tuple[str, list[Row]]:
    what = rows[0].title if len(rows) == 1 else count(len(rows), "note")
    needed = sum(row.needed for row in rows)
    return f"Dropped {what}: {rows[0].detail}." + (f" {needed} needed." if needed else ""), rows


def _spread(steps: list[tuple[str, list[Row]]], start: int, end: int) -> list[Event]:
    gap = (end - start) / len(steps)
    return [Event(round(start + gap * n, 1), *step) for n, step in enumerate(steps)]
