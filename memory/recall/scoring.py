"""The score stage: how well each note matches, and whether it is relevant at all.

docs/recall.md gives the reasons for these weights. The benchmark shows what a change does.
"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from memory.index.corpus import Corpus
from memory.index.embedder import Embedder
from memory.index.profiles import Profile
from memory.index.table import Floats, Mask, microseconds
from memory.recall.conversations import about_speakers, from_neighbours, named_speakers
from memory.recall.keyword_scoring import match_identifiers, score_keywords
from memory.recall.languages import with_credit_for_meaning
from memory.recall.topic import Topic, unmatched_among
from memory.text.dates import Period, named_periods
from memory.text.keywords import note_terms, query_terms
from memory.text.languages import STOP_WORDS
from memory.text.query_words import topic_words, without

KEYWORD_WEIGHT = 0.55
IDENTIFIER_BONUS = 0.25
DATE_BONUS = 0.15
# People often write an event down some days after it.
DATE_SLACK = (timedelta(days=1), timedelta(days=7))

# For the turns of a speaker whom the query names, and for a turn that says more than most.
SPEAKER_BONUS = 0.2
SUBSTANCE_BONUS = 0.06
# A named speaker adds this much to the similarity of their turns.
SPEAKER_SIMILARITY = 0.1

# Similarity is the cosine plus this much for holding all of the query's words.
COVERAGE_WEIGHT = 0.2
# A passage with this share of the query's words is relevant whatever its cosine.
STRONG_COVERAGE = 0.6
COVERAGE_WITHOUT_VECTOR = COVERAGE_IN_ANOTHER_LANGUAGE = 0.15

# With only these, a query asks for everything from its date, or from its speaker.
_EVENT_TERMS = frozenset(
    note_terms(
        "activity anything ask chat conversation decide decision discuss discussion done event "
        "everything give go going happen learn learned list meeting memories mention notes recap "
        "remember said say show summarise summarize summary talk tell things told update went "
        "work write wrote"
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
) -> tuple[Scores, Floats, Topic]:
    """The notes' scores, and each passage's. Only `current` notes lift their neighbours."""
    terms = query_terms(query)
    words = topic_words(query, terms)
    periods, rest = named_periods(query, now)
    if periods:
        # A date is matched by when a note occurred, and not by its words.
        undated = set(note_terms(rest))
        words = [word for word in words if undated.issuperset(word.terms)]
    meaning = query
    subjects = [word for word in words if not _EVENT_TERMS.issuperset(word.terms)]
    if speakers := named_speakers(corpus, subjects):
        # As a word, a speaker's name would match every greeting.
        meaning = without(speakers, query)
        terms = query_terms(meaning)
        words = [word for word in words if set(word.terms) <= set(terms.words)]
    about = about_speakers(corpus, speakers)
    keywords = score_keywords(corpus, terms)
    coverage = corpus.best_of_passages(keywords.passage_coverage)
    passage_cosines = (
        embedder.profile.scaled(corpus.cosines(embedder.embed_query(meaning)))
        if embedder
        else np.zeros_like(keywords.passage_coverage)
    )
    cosine = corpus.best_of_passages(passage_cosines)
    floor = (embedder.profile if embedder else Profile()).floor

    by_words = with_credit_for_meaning(keywords.notes, cosine, embedder)
    final = KEYWORD_WEIGHT * by_words + (1 - KEYWORD_WEIGHT) * cosine
    similarity = cosine + COVERAGE_WEIGHT * coverage + SPEAKER_SIMILARITY * about
    relevant = (similarity >= floor) | (coverage >= STRONG_COVERAGE)
    if embedder and embedder.reads_only_english and not terms.is_english:
        # To such a model, any two texts in one other language look alike.
        relevant &= coverage >= COVERAGE_IN_ANOTHER_LANGUAGE
    if (waiting := ~corpus.embedded).any():
        final[waiting] = np.maximum(final, keywords.notes)[waiting]
        relevant |= waiting & (coverage >= COVERAGE_WITHOUT_VECTOR)
        cosine = np.where(waiting, np.nan, cosine)

    if speakers and (relevant & current).any():
        # They have spoken of it, and people spread an answer over turns that say little alone.
        relevant |= (about == 1) & (corpus.notes["speaker"] != 0) & (cosine > 0)

    identifiers = match_identifiers(corpus, terms)
    relevant = relevant & ~identifiers.ruled_out | identifiers.answers

    if corpus.follows.any():
        above_average = np.maximum(final - float(final.mean(dtype=np.float64)), 0)
        final += from_neighbours(corpus, above_average * current)
        lent = from_neighbours(corpus, np.maximum(similarity, floor) * (relevant & current))
        relevant |= (lent > 0) & (similarity + lent >= floor) & ~identifiers.ruled_out
    final += IDENTIFIER_BONUS * identifiers.strength
    if corpus.speakers:
        final += SUBSTANCE_BONUS * corpus.substance + SPEAKER_BONUS * about
    is_look_up = terms.only_identifiers

    if periods:
        during = _occurred(corpus, periods)
        final += DATE_BONUS * during + DATE_BONUS * _occurred(corpus, periods, *DATE_SLACK)
        others = " ".join(word for word in re.findall(r"\w\w+", rest) if word not in STOP_WORDS)
        if _EVENT_TERMS.issuperset(note_terms(others)):
            relevant |= during
            words, is_look_up = [], bool((during & current).any())

    topic = Topic(
        words=words,
        unmatched=unmatched_among(words, terms, keywords, identifiers),
        rarities=keywords.rarities,
        holders=keywords.holders,
        is_english=terms.is_english,
        is_look_up=is_look_up,
        about_speakers=about if speakers else None,
    )

    passage_scores = passage_cosines + 2 * COVERAGE_WEIGHT * keywords.passage_coverage
    return Scores(final, relevant, keywords.notes, cosine), passage_scores, topic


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
