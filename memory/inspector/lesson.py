"""The built-in lesson: eight fictional memories, which are never stored as notes.

Only its score is its own. The filter, rank and pack stages are the ones that every recall uses.
"""

import json
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import cache, partial
from importlib.resources import files
from typing import Any
from uuid import UUID

import numpy as np

from memory.index.table import NoteFacts, NoteTable
from memory.inspector.board import Board, BoardNote, row_for
from memory.inspector.causes import Absence
from memory.inspector.suggestions import Wanted, suggest
from memory.models import NoteClass
from memory.recall.filtering import screen
from memory.recall.outcomes import Candidate, Outcome, Reason
from memory.recall.packing import pack
from memory.recall.question import OnMissing, Question
from memory.recall.ranking import rank
from memory.recall.scoring import Scores
from memory.text.words import count_words

# The memories have ages, not dates, so any moment serves.
NOW = datetime(2000, 1, 1, tzinfo=UTC)
RECENCY_BONUS = 0.5
RECENT_DAYS = 365


class Grade(StrEnum):
    ANSWERED = "answered from evidence"
    WRONG = "wrong answer"
    GUESSED = "unsupported guess"
    REPORTED = "missing evidence reported"


@dataclass(frozen=True, kw_only=True)
class Memory:
    id: str
    tenant: str
    kind: str
    age_days: int
    text: str
    states: int | None
    superseded_by: str | None = None

    @property
    def note_id(self) -> UUID:
        return uuid.uuid5(uuid.NAMESPACE_OID, self.id)

    @property
    def occurred_at(self) -> datetime:
        return NOW - timedelta(days=self.age_days)


@dataclass(frozen=True, kw_only=True)
class Lesson:
    question: str
    query_words: list[str]
    default_guess: int
    needed: dict[str, list[str]]
    opening_settings: dict[str, Any]
    memories: list[Memory]


@dataclass(frozen=True)
class Answer:
    """What the simulated agent says. `source` is the memory that it took the limit from."""

    grade: Grade
    limit: int | None = None
    source: BoardNote | None = None


@cache
def the_lesson() -> Lesson:
    data = json.loads(files("memory.inspector").joinpath("lesson.json").read_text())
    return Lesson(**data | {"memories": [Memory(**each) for each in data["memories"]]})


def inspect_lesson(*, tenant: str, question: Question) -> Board:
    lesson = the_lesson()
    run = partial(_run, [each for each in lesson.memories if each.tenant == tenant])
    outcome = run(question)
    rows = []
    for each in outcome.candidates:
        needed = each.title in lesson.needed[tenant]
        is_missed = needed and each.reason
        fix = suggest(question, Wanted(each.note_id), run=run, now=NOW) if is_missed else None
        rows.append(row_for(each, outcome, now=NOW, needed=needed, fix=fix))
    foreign = [_foreign_row(each) for each in lesson.memories if each.tenant != tenant]
    return Board(outcome, rows + foreign)


def answer_from(board: Board) -> Answer:
    lesson = the_lesson()
    reports = board.outcome.question.on_missing is OnMissing.REPORT
    if reports and not any(row.needed for row in board.tray):
        return Answer(Grade.REPORTED)
    limits = {memory.note_id: memory.states for memory in lesson.memories}
    for row in board.tray:
        if (limit := limits[row.note_id]) is not None:
            return Answer(Grade.ANSWERED if row.needed else Grade.WRONG, limit, row)
    return Answer(Grade.GUESSED, lesson.default_guess)


def _run(memories: list[Memory], question: Question) -> Outcome:
    table = NoteTable.of([_facts(each, memories) for each in memories])
    verdicts = screen(table, question.filters, NOW)
    candidates = []
    for scored in rank(table, _score(memories), verdicts, question, also=range(len(memories))):
        memory = memories[scored.row]
        successor = memory.superseded_by if scored.reason is Reason.SUPERSEDED else None
        candidates.append(
            Candidate(
                **vars(scored),
                note_id=memory.note_id,
                title=memory.id,
                text=memory.text,
                words=count_words(memory.text),
                space=memory.tenant,
                note_class=NoteClass.MEMORY,
                kind=memory.kind,
                occurred_at=memory.occurred_at,
                successor_title=successor or "",
            )
        )
    return pack(candidates, question)


def _score(memories: list[Memory]) -> Scores:
    """A point for each query word, and a little for recency. Every memory counts as relevant."""
    query_words = set(the_lesson().query_words)
    words = np.array(
        [len(query_words & set(each.text.lower().split())) for each in memories], float
    )
    ages = np.array([each.age_days for each in memories], float)
    return Scores(
        final=words + RECENCY_BONUS * np.maximum(0, 1 - ages / RECENT_DAYS),
        relevant=np.ones(len(memories), np.bool_),
        keyword=words,
        vector=np.full(len(memories), np.nan),
    )


def _facts(memory: Memory, memories: list[Memory]) -> NoteFacts:
    return NoteFacts(
        note_id=memory.note_id.hex,
        revision_id=memory.note_id.hex,
        occurred_at=str(memory.occurred_at),
        kind=memory.kind,
        supersedes=json.dumps(
            [each.note_id.hex for each in memories if each.superseded_by == memory.id]
        ),
    )


def _foreign_row(memory: Memory) -> BoardNote:
    """Only fiction may be shown like this. A real note of another tenant is never hinted at."""
    return BoardNote(
        note_id=memory.note_id,
        title=memory.id,
        text=memory.text,
        space=memory.tenant,
        kind=memory.kind,
        age_days=memory.age_days,
        cause=Absence.ACCESS,
        detail="other tenant",
    )
