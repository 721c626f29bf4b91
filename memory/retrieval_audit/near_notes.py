"""A note under the relevance floor that may only need another title."""

from audit.models.retrieval import Hit
from memory.index.embedder import Embedder, current_embedder
from memory.index.vectors import unit
from memory.recall.capture import hit_of
from memory.recall.outcomes import Candidate, Outcome, Reason
from memory.text.keywords import note_terms, query_terms
from memory.text.query_words import topic_words

# As shares of the floor: the query's cosine with the note, and that of a word which the note lacks.
QUERY_NEARNESS, WORD_NEARNESS = 0.8, 1.2
WORDS_TRIED = 5


def came_close(outcome: Outcome) -> Hit | None:
    """Most notes just under the floor are unrelated, so one must also say a word in other words."""
    if embedder := current_embedder():
        for each in outcome.candidates:
            is_near = (each.vector or 0) >= QUERY_NEARNESS * embedder.profile.floor
            if is_near and _says_it_otherwise(outcome.question.query, each, embedder):
                return hit_of(each, outcome, Reason.IRRELEVANT)
    return None


def _says_it_otherwise(query: str, candidate: Candidate, embedder: Embedder) -> bool:
    text = f"{candidate.title}\n{candidate.snippet}"
    held = set(note_terms(text))
    words = topic_words(query, query_terms(query))
    # A name has no other words.
    lacking = [word for word in words if not word.is_name and not held.issuperset(word.terms)]
    note = unit(embedder.embed_passage(text).tobytes())
    cosines = (
        note @ unit(embedder.embed_query(word.spelling).tobytes()) for word in lacking[:WORDS_TRIED]
    )
    profile = embedder.profile
    return any(profile.scaled(float(cosine)) >= WORD_NEARNESS * profile.floor for cosine in cosines)
