"""Memories of one fact, as vectors that can be compared with each other."""

from datetime import datetime

import numkong
import numpy as np

from memory.index.corpus import Corpus
from memory.index.postings import Rows
from memory.index.profiles import Profile
from memory.index.table import Floats, Mask, microseconds


def standing_facts(corpus: Corpus, now: datetime, *, in_the_past: bool = False) -> Mask:
    """Those that have begun to hold, and are neither retired nor expired."""
    notes, moment = corpus.notes, microseconds(now)
    retired = notes.superseded_then(now) if in_the_past else notes.superseded_now(now)
    is_ahead = (notes["occurred_at"] > moment) & (in_the_past | notes["is_scheduled"])
    standing: Mask = corpus.facts & ~(retired | is_ahead | (notes["expires_at"] < moment))
    return standing


def oldest_first(corpus: Corpus, rows: Rows) -> Rows:
    """By when they occurred, and then by when they were written."""
    keys = [corpus.notes[column].take(rows) for column in ("position", "occurred_at")]
    return rows.take(np.lexsort(keys))


class FactVectors:
    """Some facts of one corpus. A fact's place is its place in `rows`."""

    def __init__(self, corpus: Corpus, rows: Rows, profile: Profile) -> None:
        self.rows = rows
        self._spaces = corpus.notes["space"].take(rows)
        self._vectors, self._inverse_norms = corpus.opening_vectors(rows)
        self._stretch = (1 - Profile.similar_memory) / (1 - profile.similar_memory)

    def cosines(self, places: Rows) -> Floats:
        """Of those with all, on the default model's scale. Across spaces it is -1."""
        dots = numkong.cdist(self._vectors[places], self._vectors, metric="dot")
        cosines = np.asarray(dots, dtype=np.float32) * self._inverse_norms
        cosines *= self._inverse_norms[places, np.newaxis]
        if self._stretch != 1:
            cosines = 1 - (1 - cosines) * self._stretch
        cosines[self._spaces[places, np.newaxis] != self._spaces] = -1
        return cosines
