"""The pack stage: take the top k, fit them into the word budget, and weigh the evidence."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from memory.recall.outcomes import NOT_CURRENT, Candidate, Evidence, Outcome, Reason
from memory.recall.question import Question


def pack(
    candidates: Sequence[Candidate], question: Question, *, judged_order: Sequence[UUID] = ()
) -> Outcome:
    """`candidates` come best first. A judge's order goes before that, for the notes it names."""
    places = {note_id: place for place, note_id in enumerate(judged_order)}
    eligible = sorted(
        (candidate for candidate in candidates if candidate.reason is None),
        key=lambda candidate: places.get(candidate.note_id, len(places)),
    )
    reasons = dict.fromkeys((each.note_id for each in eligible[question.top_k :]), Reason.RANK)
    results = []
    words_used = 0
    for candidate in eligible[: question.top_k]:
        if question.budget_words is None or words_used + candidate.words <= question.budget_words:
            results.append(candidate)
            words_used += candidate.words
        else:
            reasons[candidate.note_id] = Reason.BUDGET

    settled = [
        replace(each, reason=reasons[each.note_id]) if each.note_id in reasons else each
        for each in candidates
    ]
    best = next(
        (each for each in settled if each.relevant and each.reason not in NOT_CURRENT), None
    )
    return Outcome(question, _evidence(best, results), settled, results, best)


def _evidence(best_match: Candidate | None, results: list[Candidate]) -> Evidence:
    if best_match is None:
        return Evidence.MISSING
    # The best match is below the top k only when a judge preferred others.
    if results and best_match.reason in (None, Reason.RANK):
        return Evidence.FOUND
    return Evidence.FILTERED
