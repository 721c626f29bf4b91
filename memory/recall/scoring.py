"""The score stage: how well each note matches, and whether it is relevant at all.

docs/recall.md gives the reasons for these weights. The benchmark shows what a change does.
"""

from dataclasses import dataclass

import numpy as np

from memory.index.corpus import Corpus
from memory.index.embedder import Embedder
from memory.index.profiles import Profile
from memory.index.table import Floats, Mask
from memory.recall.conversations import about_speakers, from_neighbours, named_speakers
from memory.recall.keyword_scoring import match_identifiers, score_keywords
from memory.recall.languages import with_credit_for_meaning
from memory.recall.topic import Topic, unmatched_among
from memory.text.keywords import query_terms
from memory.text.query_words import topic_words, without
from memory.text.requests import EVENT_TERMS

KEYWORD_WEIGHT = 0.55
IDENTIFIER_BONUS = 0.25

# For the turns of a speaker whom the query names, and for a turn that says more than most.
SPEAKER_BONUS = 0.2
SUBSTANCE_BONUS = 0.06
# A named speaker adds this much to the similarity of their turns.
SPEAKER_SIMILARITY = 0.1

# Similarity is the cosine plus this much for holding all of the query's words.
COVERAGE_WEIGHT = 0.2
# Within a note, passages are chosen by their cosine and this much for the query's words.
PASSAGE_WORDS_WEIGHT = 0.4
# A passage with this share of the query's words is relevant whatever its cosine.
STRONG_COVERAGE = 0.6
COVERAGE_WITHOUT_VECTOR = COVERAGE_IN_ANOTHER_LANGUAGE = 0.15


@dataclass(frozen=True)
class Scores:
    """One value a note, in the corpus's order."""

    final: Floats
    relevant: Mask
    keyword: Floats
    vector: Floats  # NaN where a note or the query has none.
    lift: Floats | None = None  # The part of `final` that is for being newer.


@dataclass(frozen=True)
class Match:
    scores: Scores
    passage_scores: Floats
    topic: Topic


def score(corpus: Corpus, query: str, *, embedder: Embedder | None, current: Mask) -> Match:
    """Only `current` notes lift their neighbours."""
    terms = query_terms(query)
    words = topic_words(query, terms)
    meaning = query
    subjects = [word for word in words if not EVENT_TERMS.issuperset(word.terms)]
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

    topic = Topic(
        text=query,
        words=words,
        unmatched=unmatched_among(words, terms, keywords, identifiers),
        rarities=keywords.rarities,
        holders=keywords.holders,
        is_english=terms.is_english,
        is_look_up=terms.only_identifiers,
        about_speakers=about if speakers else None,
    )

    by_words = keywords.passage_coverage + keywords.passage_focus
    passage_scores = passage_cosines + PASSAGE_WORDS_WEIGHT * by_words
    return Match(Scores(final, relevant, keywords.notes, cosine), passage_scores, topic)
