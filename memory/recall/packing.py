"""The pack stage: take the top k, fit them into the word budget, and weigh the evidence."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import takewhile
from uuid import UUID

from memory.recall.excerpts import Room, excerpt_of
from memory.recall.outcomes import NOT_CURRENT, Candidate, Evidence, Nuance, Outcome, Reason
from memory.recall.question import Question
from memory.recall.repeats import places_for_a_series
from memory.text.properties import with_properties
from memory.text.words import count_words

FIRST_ROOM = Room(usual=250, at_most=600)
LATER_ROOM = Room(usual=100, at_most=160)
# A long note with less than this share of the best score is padding, which may fill a reply only
# up to this part of its budget.
RIVAL_SHARE = 0.9
PADDED_PART = 3
# A match below this share of the best score is weak. Only such a one gives way to a guess.
WEAK_SHARE = 0.6


def pack(
    candidates: Sequence[Candidate], question: Question, *, judged_order: Sequence[UUID] = ()
) -> Outcome:
    """`candidates` come best first. A judge's order goes before that, for the notes it names."""
    places = {note_id: place for place, note_id in enumerate(judged_order)}
    eligible = sorted(
        (candidate for candidate in candidates if candidate.reason is None),
        key=lambda candidate: places.get(candidate.note_id, len(places)),
    )
    top = _top(eligible, question.top_k)
    within_k = {each.note_id for each in eligible[: question.top_k]}
    displaced: set[UUID] = set()
    queue = _with_newer_facts(top, eligible, candidates)
    if queue:
        displaced = {each.note_id for each in top}
        candidates = [queue.get(each.note_id, each) for each in candidates]
        top = list(queue.values())[: question.top_k]
    fitted = {each.note_id: each for each in _fitted(top, question.budget_words)}

    def settle(each: Candidate) -> Candidate:
        if each.reason or each.note_id in fitted:
            return fitted.get(each.note_id, each)
        cut = copy(each)
        cut.reason = Reason.RANK
        cut.nuance = Nuance.SERIES if each.note_id in within_k else None
        if each.note_id in displaced:
            cut.nuance = Nuance.DISPLACED
        return cut

    settled = list(map(settle, candidates))
    results = [each for each in fitted.values() if each.reason is None]
    if queue:
        # Being brought along earns a place, but outranks nothing.
        ranks = {each.note_id: place for place, each in enumerate(eligible)}
        results.sort(key=lambda each: ranks.get(each.note_id, len(ranks)))
    best = next(
        (each for each in settled if each.relevant and each.reason not in NOT_CURRENT), None
    )
    return Outcome(question, _evidence(best, results), settled, results, best, list(queue))


def _with_newer_facts(
    top: list[Candidate], eligible: list[Candidate], candidates: Sequence[Candidate]
) -> dict[UUID, Candidate]:
    """The order in which places and words are given out. Empty if no note brings another.

    A newer fact follows the one that is flagged for it. It may be below the floor or the top k,
    but must have passed the filters. A mere guess waits until the weak matches begin.
    """
    if not any(each.brings for each in eligible):
        return {}
    passed = {each.note_id: each for each in candidates if each.reason in (None, Reason.IRRELEVANT)}
    chosen = {each.note_id for each in top}
    least = WEAK_SHARE * max(each.score for each in eligible)
    strong = list(takewhile(lambda each: each.score >= least, top))
    guesses = [passed[id_] for each in strong for id_ in each.brings if id_ in passed]
    queue: dict[UUID, Candidate] = {}
    for first in [*strong, *guesses, *top, *eligible]:
        each: Candidate | None = first
        while each and each.note_id not in queue:
            takes_a_place = each.note_id not in chosen and len(queue) < len(top)
            if each.reason or takes_a_place:
                each = replace(each, reason=None, brought_along=True)
            queue[each.note_id] = each
            each = passed.get(each.newer_note_id) if each.newer_note_id else None
    return queue


def budget_needed(candidate: Candidate, words_before: int) -> int:
    """The least budget at which one that was dropped for the budget would fit, as it is cut now."""
    return (words_before + candidate.words) * (PADDED_PART if candidate.nuance else 1)


def _top(eligible: list[Candidate], count: int) -> list[Candidate]:
    """One series fills the last places only if nothing else wants them."""
    seen: Counter[int] = Counter()
    surplus = set()
    for each in eligible:
        seen[each.series] += 1
        if each.series and seen[each.series] > places_for_a_series(count):
            surplus.add(each.note_id)
    chosen = sorted(range(len(eligible)), key=lambda place: eligible[place].note_id in surplus)
    return [eligible[place] for place in sorted(chosen[:count])]


def _fitted(top: list[Candidate], budget: int | None) -> list[Candidate]:
    """Each is cut to its room. One that does not fit is skipped, and packing goes on."""
    fitted, used = [], 0
    for place, candidate in enumerate(top):
        room = LATER_ROOM if place else FIRST_ROOM
        each = _cut(candidate, room if budget is None else room.within(budget - used))
        is_padding = each.source is not None and each.score < RIVAL_SHARE * top[0].score
        if budget is not None and is_padding and PADDED_PART * (used + each.words) > budget:
            each = replace(each, reason=Reason.BUDGET, nuance=Nuance.PADDING)
        elif budget is not None and used + each.words > budget:
            each = replace(each, reason=Reason.BUDGET)
        else:
            used += each.words
        fitted.append(each)
    return fitted


def _cut(candidate: Candidate, room: Room) -> Candidate:
    if candidate.source is None:
        return candidate
    text, partial = excerpt_of(candidate.source, room.less(count_words(candidate.properties)))
    text = with_properties(text, candidate.properties, title=candidate.title)
    return replace(candidate, text=text, partial=partial, words=count_words(text))


def _evidence(best_match: Candidate | None, results: list[Candidate]) -> Evidence:
    if best_match is None:
        return Evidence.MISSING
    # The best match is below the top k only when a judge preferred others.
    if results and best_match.reason in (None, Reason.RANK):
        return Evidence.FOUND
    return Evidence.FILTERED
