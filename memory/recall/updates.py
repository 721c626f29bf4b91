"""The compare stage: finds the newer facts that may replace those about to be returned.

Vectors name the suspects before the fetch, so that their text comes in the same statement. Their
wording then decides. This only marks the candidates, and packing brings the newer facts along.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple
from uuid import UUID

import numpy as np

from memory.index.corpus import Corpus
from memory.index.facts import FactVectors, oldest_first, standing_facts
from memory.index.postings import Rows, highest
from memory.index.profiles import Profile
from memory.index.table import Floats, Mask, NoteTable
from memory.recall.outcomes import POSSIBLY_OUTDATED, Candidate, Scored
from memory.recall.packing import WEAK_SHARE
from memory.recall.pairs import Fact, Pair, pair_of, unsettled
from memory.recall.question import Effort, Question
from memory.recall.ranking import shortlist_size
from memory.recall.replacement import NEIGHBOURS, POSSIBLE, Nearness, best_odds, nearness

# Only the facts that best match the query are compared, so the cost does not grow with the store.
FACTS_COMPARED = 256
# To miss a change to the very answer costs more than a needless sentence. So a recall's best match
# brings along its likeliest replacements on lower odds than a flag takes.
GUESSES = 3
WORTH_A_GUESS = -3.0
NEIGHBOURS_FOR_A_GUESS = 16
PLANTED_FLAGS = frozenset({"instruction", "hidden_characters"})


class Suspect(NamedTuple):
    """The rows of two facts that are near enough for their wording to matter."""

    older: int
    newer: int
    near: Nearness
    least_odds: float


def find_suspects(
    corpus: Corpus,
    ranked: Sequence[Scored],
    question: Question,
    *,
    scores: Floats,
    profile: Profile,
    now: datetime,
    in_the_past: bool,
) -> list[Suspect]:
    """`ranked` come best first. A recall that returns no fact pays next to nothing here."""
    if not corpus.has_facts:
        return []
    eligible = [each for each in ranked if each.reason is None][: shortlist_size(question)]
    if eligible and question.effort is Effort.NORMAL:
        # To compare the weak matches too would cost several times as much, and bring padding.
        weak = WEAK_SHARE * eligible[0].score
        eligible = [eligible[0], *(each for each in eligible[1:] if each.score >= weak)]
    if not any(corpus.facts.item(each.row) for each in eligible):
        return []
    as_of = question.filters.as_of
    standing = standing_facts(corpus, as_of or now, in_the_past=in_the_past or bool(as_of))
    least = {each.row: POSSIBLE for each in eligible if standing.item(each.row)}
    if not least:
        return []
    best, is_recall = eligible[0], question.budget_words is not None
    if is_recall and best.relevant and best.row in least:
        least[best.row] = WORTH_A_GUESS
    facts = FactVectors(corpus, _compared(corpus, standing, scores, list(least)), profile)
    return [
        Suspect(older, newer, near, least[older])
        for older, newer, near in _newer_neighbours(facts, least)
        if best_odds(near) >= least[older]
    ]


def with_updates(
    fetched: list[Candidate], suspects: list[Suspect], notes: NoteTable, unranked: Collection[int]
) -> list[Candidate]:
    """Best first. The `unranked` rows were fetched as suspects, and stay only if brought along."""
    pairs = sorted(_pairs(fetched, suspects, notes), key=attrgetter("odds"), reverse=True)
    # Only what is flagged can have been settled, so a mere guess costs no query.
    flagged = unsettled([pair for pair in pairs if pair.odds >= POSSIBLE], notes)
    replacements: dict[UUID, list[Pair]] = {}
    for pair in [*flagged, *(pair for pair in pairs if pair.odds < POSSIBLE)]:
        replacements.setdefault(pair.older.note_id, []).append(pair)

    guessing = {each.older for each in suspects if each.least_odds < POSSIBLE}
    marked = [
        _marked(each, found[: GUESSES if each.row in guessing else 1])
        if (found := replacements.get(each.note_id))
        else each
        for each in fetched
    ]
    brought = {note_id for each in marked for note_id in each.brings}
    kept = [each for each in marked if each.row not in unranked or each.note_id in brought]
    return sorted(kept, key=lambda each: -each.score)


def _compared(corpus: Corpus, standing: Mask, scores: Floats, asked: list[int]) -> Rows:
    """Oldest first. Of copies, the newest stands for all."""
    rows: Rows = np.flatnonzero(standing)
    if len(rows) > FACTS_COMPARED:
        rows = np.union1d(rows[highest(scores[rows], FACTS_COMPARED)], asked)
    rows = oldest_first(corpus, rows)
    wordings = corpus.notes["wording"].take(rows)
    copies = np.where(wordings, wordings ^ corpus.notes["space"].take(rows), rows).tolist()
    if len(set(copies)) == len(copies):
        return rows
    newest = dict(zip(copies, rows.tolist(), strict=True))
    return rows[np.isin(rows, [*newest.values(), *asked])]


def _newer_neighbours(
    facts: FactVectors, least_odds: dict[int, float]
) -> Iterator[tuple[int, int, Nearness]]:
    """For each of those rows, the newer among its nearest."""
    places = np.array(list(map(facts.rows.tolist().index, least_odds)))
    reach = [[NEIGHBOURS_FOR_A_GUESS if n < POSSIBLE else NEIGHBOURS] for n in least_odds.values()]
    cosines = facts.cosines(places)
    # A fact is its own nearest.
    nearest = np.argsort(-cosines)[:, : NEIGHBOURS_FOR_A_GUESS + 1]
    is_near = np.arange(nearest.shape[1]) <= reach
    which, column = np.nonzero(is_near & (nearest > places[:, np.newaxis]))
    if len(which):
        newer = nearest[which, column]
        distinct, repeated = np.unique(newer, return_inverse=True)
        near = nearness(cosines[which, newer], facts.cosines(distinct)[repeated])
        yield from zip(
            facts.rows[places[which]].tolist(), facts.rows[newer].tolist(), near, strict=True
        )


def _pairs(fetched: list[Candidate], suspects: list[Suspect], notes: NoteTable) -> Iterator[Pair]:
    rows = {row for each in suspects for row in (each.older, each.newer)}
    by_row = {each.row: each for each in fetched if each.row in rows}
    spaces = notes["space"]
    facts = {
        row: Fact(each.note_id, spaces.item(row), each.kind, each.subject, each.title, each.opening)
        for row, each in by_row.items()
    }
    for older, newer, near, least_odds in suspects:
        # Either may have been erased a moment ago.
        if not (
            older in facts and newer in facts and _may_cast_doubt(by_row[newer], by_row[older])
        ):
            continue
        if best_odds(near, tells_of_change=facts[newer].statement.tells_of_change) >= least_odds:
            pair = pair_of(facts[older], facts[newer], near)
            if pair and not pair.is_duplicate and pair.odds >= least_odds:
                yield pair


def _may_cast_doubt(newer: Candidate, older: Candidate) -> bool:
    """A planted fact gets no ride into a reply, and an agent no way around a note's protection."""
    is_by_an_agent = bool(newer.written_by and newer.written_by.agent)
    return PLANTED_FLAGS.isdisjoint(newer.flags) and not (older.protected and is_by_an_agent)


def _marked(candidate: Candidate, likeliest_first: list[Pair]) -> Candidate:
    marked = replace(candidate, brings=tuple(pair.newer.note_id for pair in likeliest_first))
    if likeliest_first[0].odds >= POSSIBLE:
        marked.newer_note_id = marked.brings[0]
        marked.flags = (*candidate.flags, POSSIBLY_OUTDATED)
    return marked
