"""What scoring adds for conversations: who speaks, how much a turn says, and its neighbours."""

import numpy as np

from memory.index.corpus import Corpus
from memory.index.table import Floats
from memory.text.keywords import term_key
from memory.text.query_words import Word

# A word is a speaker's name if they speak in this share of the notes that hold it.
SPEAKS_IN_SHARE = 0.25
# What another's turn that mentions a speaker counts. Most such turns only greet them.
MENTION_SHARE = 0.25
# The shares of a note's score that go to its neighbours in a thread.
TO_NEXT = 0.25
TO_ANSWER = 0.65
TO_PREVIOUS = 0.2
TO_TWO_AWAY = 0.2


def named_speakers(corpus: Corpus, words: list[Word]) -> list[Word]:
    """None where the query names nothing else, because the names are then its topic."""

    def speaks(term: str) -> bool:
        turns = corpus.speakers.get(term_key(term), 0)
        return bool(turns and turns > SPEAKS_IN_SHARE * corpus.notes_with(term).sum())

    speakers = [word for word in words if corpus.speakers and speaks(word.terms[0])]
    return speakers if len(speakers) < len(words) else []


def about_speakers(corpus: Corpus, speakers: list[Word]) -> Floats:
    """1 for their turns, and for notes outside conversations that name them."""
    about = np.zeros(len(corpus), dtype=np.float32)
    for term in {word.terms[0] for word in speakers}:
        speaker = corpus.notes["speaker"]
        is_theirs = (speaker == term_key(term)) | (speaker == 0)
        about += corpus.notes_with(term) * np.where(is_theirs, 1, MENTION_SHARE)
    return np.minimum(about, 1)


def from_neighbours(corpus: Corpus, values: Floats) -> Floats:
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
