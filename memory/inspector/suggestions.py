"""The smallest change of settings that brings a dropped note into the context.

Loosening one setting can alter scores and let rivals in, so nothing is predicted: each change is
run through the real stages, and is offered only once the note is among the results.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from memory.recall.outcomes import Candidate, Nuance, Outcome, Reason
from memory.recall.packing import budget_needed, pack
from memory.recall.question import MAX_BUDGET_WORDS, MAX_RESULTS, OnMissing, Question
from memory.text.keywords import label_key

# It must give the wanted note as a candidate, unless that lies outside the space asked for.
Run = Callable[[Question], Outcome]

MAX_STEPS = 20
MAX_BUDGET_TRIES = 300


@dataclass(frozen=True)
class Wanted:
    note_id: UUID
    tags: Sequence[str] = ()


def suggest(question: Question, wanted: Wanted, *, run: Run, now: datetime) -> Question | None:
    """Loosen whatever drops the note, just enough, until nothing does. None if no setting can."""
    budget_before = question.budget_words
    for _ in range(MAX_STEPS):
        outcome = run(question)
        candidate = _find(outcome, wanted.note_id)
        if candidate and candidate.reason is None:
            return _with_least_budget(question, budget_before, wanted, run)
        if candidate is None:
            loosened = _with_filters(question, space=None)
        else:
            loosened = _loosen(outcome, candidate, wanted, run, now)
        if loosened == question:
            break
        question = loosened
    return None


def age_in_days(occurred_at: datetime, question: Question, now: datetime) -> int:
    return ((question.filters.as_of or now) - occurred_at).days


def too_old_from(occurred_at: datetime, question: Question, now: datetime) -> datetime | None:
    """When the maximum age will begin to drop a note. Against a fixed `as_of`, nothing ages."""
    days = question.filters.max_age_days
    if days is None or question.filters.as_of or age_in_days(occurred_at, question, now) > days:
        return None
    with suppress(OverflowError):
        return occurred_at + timedelta(days=days + 1)
    return None


def _loosen(
    outcome: Outcome, candidate: Candidate, wanted: Wanted, run: Run, now: datetime
) -> Question:
    question = outcome.question
    match candidate.reason:
        case Reason.IRRELEVANT:
            return replace(question, on_missing=OnMissing.CLOSEST)
        case Reason.RANK if candidate.nuance is Nuance.SERIES:
            return replace(question, top_k=min(question.top_k + 1, MAX_RESULTS))
        case Reason.RANK:
            widest = _eligible(run(replace(question, top_k=MAX_RESULTS)))
            places = {each.note_id: place for place, each in enumerate(widest, start=1)}
            return replace(question, top_k=places.get(candidate.note_id, question.top_k))
        case Reason.BUDGET:
            budget = _budget_that_fits(outcome, candidate)
            return replace(question, budget_words=min(budget, MAX_BUDGET_WORDS))

    held = set(map(label_key, wanted.tags))
    next_second = (candidate.occurred_at + timedelta(microseconds=999_999)).replace(microsecond=0)
    changes: dict[Reason | None, dict[str, Any]] = {
        Reason.FUTURE: {"as_of": next_second},
        Reason.SUPERSEDED: {"include_superseded": True},
        Reason.KIND: {"kind": None},
        Reason.CLASS: {"note_class": None},
        Reason.CATEGORY: {"category": ""},
        Reason.TAGS: {"tags": tuple(t for t in question.filters.tags if label_key(t) in held)},
        Reason.AGE: {"max_age_days": age_in_days(candidate.occurred_at, question, now)},
    }
    return _with_filters(question, **changes.get(candidate.reason, {}))


def _budget_that_fits(outcome: Outcome, candidate: Candidate) -> int:
    """More room may go to a better note that was skipped, so try each shift in the packing."""
    eligible = [replace(each, reason=None, nuance=None, brings=()) for each in _eligible(outcome)]
    rivals = eligible[: [each.note_id for each in eligible].index(candidate.note_id) + 1]
    budget = outcome.question.budget_words or 0
    for _ in range(MAX_BUDGET_TRIES):
        packed = pack(rivals, replace(outcome.question, budget_words=budget)).candidates
        if packed[-1].reason is None:
            return budget
        used, shifts = 0, []
        for each in packed:
            if each.reason:
                shifts.append(budget_needed(each, used))
            else:
                used += each.words
        budget = min(shifts)
    return MAX_BUDGET_WORDS


def _with_least_budget(fix: Question, too_small: int | None, wanted: Wanted, run: Run) -> Question:
    """A long note's excerpt grows with the budget, so raising it step by step can overshoot."""
    if too_small is None or fix.budget_words is None:
        return fix
    enough = fix.budget_words
    tried = enough - 1  # Usually this one run shows that nothing can be taken off.
    while tried > too_small:
        results = run(replace(fix, budget_words=tried)).results
        if any(each.note_id == wanted.note_id for each in results):
            enough = tried
        else:
            too_small = tried
        tried = (too_small + enough) // 2
    return replace(fix, budget_words=enough)


def _eligible(outcome: Outcome) -> list[Candidate]:
    """The top k, whether or not they fit, in the order in which they were packed."""
    top = [each for each in outcome.candidates if each.reason in (None, Reason.BUDGET)]
    return sorted(top, key=lambda each: outcome.queue.index(each.note_id)) if outcome.queue else top


def _find(outcome: Outcome, note_id: UUID) -> Candidate | None:
    return next((each for each in outcome.candidates if each.note_id == note_id), None)


def _with_filters(question: Question, **changes: Any) -> Question:
    return replace(question, filters=replace(question.filters, **changes))
