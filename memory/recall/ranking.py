"""The rank stage: the few notes worth reading from the database, best first."""

import math
from collections.abc import Collection

import numpy as np

from judge.values import MAX_CANDIDATES
from memory.index.table import Mask, NoteTable
from memory.recall.filtering import PASSED, REASONS, Verdicts, is_current
from memory.recall.outcomes import DROPPED_SHOWN, Nuance, Reason, Scored
from memory.recall.question import OnMissing, Question
from memory.recall.repeats import repeats_among, series_of
from memory.recall.scoring import Scores

NEAR_MISSES = 3


def shortlist_size(question: Question) -> int:
    """Enough for the results and the dropped list, and for a judge to choose from."""
    return max(question.top_k + DROPPED_SHOWN, MAX_CANDIDATES)


def rank(
    notes: NoteTable,
    scores: Scores,
    verdicts: Verdicts,
    question: Question,
    also: Collection[int] = (),
) -> list[Scored]:
    """The best that passed, the best that were dropped, the nearest misses, and rows in `also`."""

    def recency(row: int) -> list[int]:
        return [notes.value(column, row) for column in ("occurred_at", "position", "key")]

    def best(among: Mask, count: int) -> list[int]:
        rows = np.flatnonzero(among)
        if len(rows) > count:
            finals = scores.final.take(rows)
            rows = rows[finals >= np.partition(finals, -count)[-count]]
        if len(rows) > count:
            keys = [notes[column][rows] for column in ("key", "position", "occurred_at")]
            rows = rows[np.lexsort([*keys, scores.final[rows]])[-count:]]
        return list(rows.tolist())

    passed = verdicts == PASSED
    dropped = scores.relevant & ~passed
    # Without a relevant current note, the evidence is missing and the nearest may stand in.
    use_closest = (
        question.on_missing is OnMissing.CLOSEST
        and not (scores.relevant & is_current(verdicts)).any()
    )
    wanted = scores.relevant & passed
    top = best(wanted, shortlist_size(question))
    series = {row: series_of(notes, row) for row in top}
    repeats = None
    # Mostly nothing repeats, and the best few show that without a pass over all the notes.
    if also or len(set(in_series := list(filter(None, series.values())))) < len(in_series):
        is_recall = question.budget_words is not None
        repeats = repeats_among(notes, wanted, scores.final, top_k=question.top_k, fold=is_recall)
        top = [
            *best(wanted & ~repeats.folded, shortlist_size(question)),
            *best(wanted & ~repeats.folded & ~repeats.surplus, question.top_k),
            *best(repeats.folded, DROPPED_SHOWN),
        ]
    rows = {
        *top,
        *best(dropped, DROPPED_SHOWN),
        *best(dropped & is_current(verdicts), 1),
        *best(passed & ~scores.relevant, question.top_k if use_closest else NEAR_MISSES),
        *also,
    }
    # Among equal scores, the newer note comes first.
    has_ties = len(set(map(scores.final.item, rows))) < len(rows)
    newest_first = sorted(rows, key=recency, reverse=True) if has_ties else rows
    ranked = []
    for row in sorted(newest_first, key=scores.final.item, reverse=True):
        each = scored(notes, scores, verdicts, row, series.get(row))
        if use_closest and each.reason is Reason.IRRELEVANT:
            each.reason = None
        if repeats is not None:
            each.copies = repeats.copies.item(row)
            if repeats.folded.item(row):
                each.reason, each.nuance = Reason.RANK, Nuance.COPY
        ranked.append(each)
    return ranked


def scored(
    notes: NoteTable, scores: Scores, verdicts: Verdicts, row: int, series: int | None = None
) -> Scored:
    """One note, with what the filters and the floor make of it."""
    relevant, vector = scores.relevant.item(row), scores.vector.item(row)
    return Scored(
        row=row,
        score=round(scores.final.item(row), 6),
        keyword=round(scores.keyword.item(row), 6),
        vector=None if math.isnan(vector) else round(vector, 6),
        relevant=relevant,
        reason=REASONS[verdicts.item(row)] or (None if relevant else Reason.IRRELEVANT),
        lift=0 if scores.lift is None else round(scores.lift.item(row), 6),
        series=series_of(notes, row) if series is None else series,
    )
