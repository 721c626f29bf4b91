"""What became of each candidate. Replies, explanations and the inspector all show these."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple
from uuid import UUID

from heartwood.classification import Level
from memory.recall.question import Question
from memory.recall.sources import Source
from memory.text.periods import Period

DROPPED_SHOWN = 5
POSSIBLY_OUTDATED = "possibly_outdated"


class Reason(StrEnum):
    """Why a note was left out. Where several apply, the first here is given."""

    FUTURE = "future"
    SUPERSEDED = "superseded"
    EXPIRED = "expired"
    KIND = "kind"
    CLASS = "class"
    CATEGORY = "category"
    TAGS = "tags"
    AGE = "age"
    IRRELEVANT = "irrelevant"
    RANK = "rank"
    BUDGET = "budget"


NOT_CURRENT = (Reason.FUTURE, Reason.SUPERSEDED, Reason.EXPIRED)


class Nuance(StrEnum):
    """What `rank` or `budget` means for one note. The reasons are public, and gain no values."""

    COPY = "copy"
    SERIES = "series"
    PADDING = "padding"
    DISPLACED = "displaced"


_NUANCES = {
    Nuance.COPY: "folded into a note with the same text",
    Nuance.SERIES: "one of many notes that differ only in numbers or dates",
    Nuance.PADDING: "a weaker match, and a third of the word budget is spent",
    Nuance.DISPLACED: "gave its place to a newer fact that a better result brought along",
}


class Evidence(StrEnum):
    FOUND = "found"
    FILTERED = "filtered"
    MISSING = "missing"


class Support(StrEnum):
    """Whether a result answers the question, is only on its topic, or nothing relevant came."""

    STRONG = "strong"
    WEAK = "weak"
    NONE = "none"


@dataclass(frozen=True)
class Correction:
    """A note's word for one that no note holds. It is not applied if it may be another name."""

    asked: str
    read_as: str
    is_applied: bool = True
    is_a_guess: bool = False


class Writer(NamedTuple):
    user: str
    agent: str | None


# A stage changes only its own copies of these two. Frozen, they would cost a recall 2% more.
@dataclass(kw_only=True)
class Scored:
    """A note's local scores, and its outcome so far. `reason` is None while it is still in."""

    row: int
    score: float
    keyword: float = 0.0
    vector: float | None = None
    relevant: bool = True
    reason: Reason | None = None
    nuance: Nuance | None = None
    # What was added to `score` for being newer, or by the reader. Support is weighed without it.
    lift: float = 0.0
    series: int = 0  # Shared by notes that differ only in numbers or dates.
    copies: int = 0  # The notes with the same text that were folded into this one.

    @property
    def is_copy(self) -> bool:
        return self.nuance is Nuance.COPY


@dataclass(kw_only=True)
class Candidate(Scored):
    """A scored note with its text. `text` is the whole body, or if `partial` its best passages.

    A long note has a `source`, from which packing cuts as much as there is room for.
    """

    note_id: UUID
    revision: int = 1
    title: str
    text: str
    opening: str = ""  # The body, up to `sources.OPENING_CHARS`.
    snippet: str = ""
    passages: tuple[str, ...] = ()  # The best few, best first.
    properties: str = ""  # The lines of them that matched, which the texts above include.
    source: Source | None = None
    is_turn: bool = False  # Of a conversation.
    reader: float | None = None  # Its score, if it read the note.
    partial: bool = False
    words: int
    space: str = ""
    note_class: str
    kind: str
    occurred_at: datetime
    classification: Level = Level.INTERNAL
    personal_data: bool = False
    successor_id: UUID | None = None
    successor_title: str = ""
    written_by: Writer | None = None
    origin: str = ""  # Its `source` label.
    flags: tuple[str, ...] = ()
    subject: str = ""
    protected: bool = False
    # The newer facts that may replace it, and of those the one for which it is flagged.
    brings: tuple[UUID, ...] = ()
    newer_note_id: UUID | None = None
    brought_along: bool = False  # It came this far only because another brings it.


def describe(
    reason: Reason,
    question: Question,
    *,
    nuance: Nuance | None,
    kind: str,
    note_class: str,
    successor_title: str,
) -> str:
    if nuance:
        return _NUANCES[nuance]
    match reason:
        case Reason.SUPERSEDED if successor_title:
            return f'superseded by "{successor_title}"'
        case Reason.AGE:
            days = question.filters.max_age_days
            return f"older than {days} {'day' if days == 1 else 'days'}"
    return {
        Reason.FUTURE: "occurred after as_of",
        Reason.SUPERSEDED: "superseded",
        Reason.EXPIRED: "expired",
        Reason.KIND: f"kind {kind} filtered",
        Reason.CLASS: f"class {note_class} filtered",
        Reason.CATEGORY: "in another category",
        Reason.TAGS: "lacks a required tag",
        Reason.IRRELEVANT: "below the relevance floor",
        Reason.RANK: f"below top-{question.top_k}",
        Reason.BUDGET: "exceeds word budget",
    }[reason]


@dataclass(frozen=True)
class Outcome:
    """Every candidate with exactly one outcome. `results` is in the order that the caller gets."""

    question: Question
    evidence: Evidence
    candidates: list[Candidate]  # Best local score first.
    results: list[Candidate]
    best_match: Candidate | None
    # Where facts were brought along: the order in which places and words were given out.
    queue: Sequence[UUID] = ()
    support: Support = Support.NONE
    # Where `support` was weighed: how far above or below the line for strong, in log-odds.
    margin: float | None = None
    unmatched: tuple[str, ...] = ()
    periods: Sequence[Period] = ()
    corrections: Sequence[Correction] = ()  # Those that were applied.
    warnings: tuple[str, ...] = ()

    @property
    def words(self) -> int:
        return sum(result.words for result in self.results)

    @property
    def dropped(self) -> list[Candidate]:
        """The best few relevant notes left out, copies last. A dropped best match is always one.

        A newer fact for which a result is flagged counts as relevant, and comes first.
        """
        dropped = [each for each in self.candidates if each.relevant and each.reason]
        dropped.sort(key=lambda each: each.is_copy)
        if newer := {each.newer_note_id for each in self.results if each.newer_note_id}:
            first = [each for each in self.candidates if each.reason and each.note_id in newer]
            dropped = first + [each for each in dropped if each.note_id not in newer]
        shown = dropped[:DROPPED_SHOWN]
        if self.best_match in dropped[DROPPED_SHOWN:]:
            shown[-1] = self.best_match
        return shown

    def gives(self, candidate: Candidate) -> bool:
        """Whether the caller gets its text, from itself or from the note that stands for it."""
        return candidate.reason is None or any(
            (each.series, each.opening.split()) == (candidate.series, candidate.opening.split())
            for each in (self.results if candidate.is_copy else ())
        )

    def detail(self, candidate: Candidate) -> str | None:
        return candidate.reason and describe(
            candidate.reason,
            self.question,
            nuance=candidate.nuance,
            kind=candidate.kind,
            note_class=candidate.note_class,
            successor_title=candidate.successor_title,
        )
