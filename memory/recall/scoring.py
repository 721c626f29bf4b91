"""The score stage: how well each note matches, and whether it is relevant at all.

docs/recall.md gives the reasons for these weights. The benchmark shows what a change does.
"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from memory.index.corpus import Corpus
from memory.index.embedder import Embedder, Profile
from memory.index.table import Floats, Mask, microseconds
from memory.recall.keyword_scoring import match_identifiers, score_keywords
from memory.text.dates import Period, named_periods
from memory.text.keywords import note_terms, query_terms
from memory.text.languages import STOP_WORDS

KEYWORD_WEIGHT = 0.55
IDENTIFIER_BONUS = 0.25
DATE_BONUS = 0.15
# People often write an event down some days after it.
DATE_SLACK = (timedelta(days=1), timedelta(days=7))

# The shares of a note's score that go to its neighbours in a thread.
TO_NEXT = 0.25
TO_ANSWER = 0.65
TO_PREVIOUS = 0.2
TO_TWO_AWAY = 0.2

# Similarity is the cosine plus this much for holding all of the query's words.
COVERAGE_WEIGHT = 0.2
# A passage with this share of the query's words is relevant whatever its cosine.
STRONG_COVERAGE = 0.6
COVERAGE_WITHOUT_VECTOR = COVERAGE_IN_ANOTHER_LANGUAGE = 0.15

# A query of only these and a date asks for everything from then.
_EVENT_TERMS = frozenset(
    note_terms(
        "activity anything conversation decide decision discuss discussion done everything event "
        "give go going happen learn learned list meeting memories notes recap remember said say "
        "show summarise summarize summary talk tell things told update went work write wrote"
    )
)


@dataclass(frozen=True)
class Scores:
    """One value a note, in the corpus's order."""

    final: Floats
    relevant: Mask
    keyword: Floats
    vector: Floats  # NaN where a note or the query has none.


def score(
    corpus: Corpus, query: str, *, embedder: Embedder | None, current: Mask, now: datetime
) -> tuple[Scores, Floats]:
    """The notes' scores, and each passage's. Only `current` notes lift their neighbours."""
    terms = query_terms(query)
    keywords = score_keywords(corpus, terms)
    coverage = corpus.best_of_passages(keywords.passage_coverage)
    passage_cosines = (
        corpus.cosines(embedder.embed_query(query))
        if embedder
        else np.zeros_like(keywords.passage_coverage)
    )
    cosine = corpus.best_of_passages(passage_cosines)
    floor = (embedder.profile if embedder else Profile()).floor

    final = KEYWORD_WEIGHT * keywords.notes + (1 - KEYWORD_WEIGHT) * cosine
    similarity = cosine + COVERAGE_WEIGHT * coverage
    relevant = (similarity >= floor) | (coverage >= STRONG_COVERAGE)
    if embedder and embedder.reads_only_english and not terms.is_english:
        # To such a model, any two texts in one other language look alike.
        relevant &= coverage >= COVERAGE_IN_ANOTHER_LANGUAGE
    if (waiting := ~corpus.embedded).any():
        final[waiting] = np.maximum(final, keywords.notes)[waiting]
        relevant |= waiting & (coverage >= COVERAGE_WITHOUT_VECTOR)
        cosine = np.where(waiting, np.nan, cosine)

    identifiers = match_identifiers(corpus, terms)
    relevant = relevant & ~identifiers.ruled_out | identifiers.answers

    if corpus.follows.any():
        above_average = np.maximum(final - float(final.mean(dtype=np.float64)), 0)
        final += _from_neighbours(corpus, above_average * current)
        lent = _from_neighbours(corpus, np.maximum(similarity, floor) * (relevant & current))
        relevant |= (lent > 0) & (similarity + lent >= floor) & ~identifiers.ruled_out
    final += IDENTIFIER_BONUS * identifiers.strength

    periods, rest = named_periods(query, now)
    if periods:
        during = _occurred(corpus, periods)
        final += DATE_BONUS * during + DATE_BONUS * _occurred(corpus, periods, *DATE_SLACK)
        topic = " ".join(word for word in re.findall(r"\w\w+", rest) if word not in STOP_WORDS)
        if _EVENT_TERMS.issuperset(note_terms(topic)):
            relevant |= during

    passage_scores = passage_cosines + 2 * COVERAGE_WEIGHT * keywords.passage_coverage
    return Scores(final, relevant, keywords.notes, cosine), passage_scores


def _from_neighbours(corpus: Corpus, values: Floats) -> Floats:
    """What each note receives from the notes around it in its thread."""
    follows = corpus.follows
    two_apart = follows[1:] & follows[:-1]
    received = np.zeros_like(values)
    forward = TO_NEXT * values + (TO_ANSWER - TO_NEXT) * (values * corpus.notes["asks"])
    received[1:] += forward[:-1] * follows
    received[:-1] += TO_PREVIOUS * values[1:] * follows
    received[2:] += TO_TWO_AWAY * values[:-2] * two_apart
    received[:-2] += TO_TWO_AWAY * values[2:] * two_apart
    return received


def _occurred(
    corpus: Corpus,
    periods: list[Period],
    before: timedelta = timedelta(),
    after: timedelta = timedelta(),
) -> Mask:
    times = corpus.notes["occurred_at"]
    within = np.zeros(len(corpus), dtype=np.bool_)
    for period in periods:
        start, end = microseconds(period.start - before), microseconds(period.end + after)
        within |= (times >= start) & (times < end)
    return within
