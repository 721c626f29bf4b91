"""Keeps a note from being marked down because it is in another language than the query."""

import numpy as np

from memory.index.embedder import Embedder, current_embedder
from memory.index.profiles import Profile
from memory.index.table import Floats
from memory.recall.outcomes import Candidate
from memory.recall.topic import Topic
from memory.text.languages import ENGLISH, GERMAN, language_of

# The keyword score that a note may claim for each point of cosine above the floor.
CREDIT_FOR_MEANING = 1.0
# Turns a cosine into the log-odds of support.
ODDS_OF_A_COSINE = 10

ENGLISH_MODEL = (
    "This query does not seem to be English, and the embedding model knows only English, so a note "
    "must share words with it. Ask again in the notes' language. Whoever runs the server can set "
    "HEARTWOOD_MODEL=multilingual."
)


def with_credit_for_meaning(keywords: Floats, cosines: Floats, embedder: Embedder | None) -> Floats:
    """A translation shares no word with the query, and would lose to any note that shares one."""
    if embedder is None or embedder.reads_only_english:
        return keywords
    return np.maximum(keywords, CREDIT_FOR_MEANING * (cosines - embedder.profile.floor))


def may_be_foreign(topic: Topic) -> bool:
    """Bare keywords show no language. If no note has any of them, they may be in any."""
    if not topic.is_english:
        return True
    is_unknown = bool(topic.words) and topic.unmatched == topic.words
    return is_unknown and _multilingual_profile() is not None and language_of(topic.text) is None


def is_translation(candidate: Candidate, topic: Topic) -> bool:
    """Whether the model may have matched it across languages, where missing words show nothing."""
    if candidate.vector is None or _multilingual_profile() is None:
        return False
    asked_in = language_of(topic.text) if may_be_foreign(topic) else ENGLISH
    return asked_in != (language_of(candidate.snippet) or ENGLISH)


def margin_across(best: Candidate) -> float:
    """Support for a translation. Its lead over the next note told nothing more."""
    profile = _multilingual_profile() or Profile()
    return ODDS_OF_A_COSINE * ((best.vector or 0) - profile.answers_across_languages)


def unmatched_across(topic: Topic) -> tuple[str, ...]:
    """Only a name or a code could have been in a translation. German capitalizes every noun."""
    has_capital_nouns = language_of(topic.text) == GERMAN
    names = {word.spelling for word in topic.unmatched if word.is_name and word.spelling.isascii()}
    return tuple(
        each
        for each in topic.unmatched_spellings
        if each in names and not (has_capital_nouns and each.isalpha() and each.istitle())
    )


def _multilingual_profile() -> Profile | None:
    embedder = current_embedder()
    return embedder.profile if embedder and not embedder.reads_only_english else None
