"""BM25, and exact identifiers, over the notes that the caller may read."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from uuid import UUID

import numpy as np

from memory.index.corpus import Corpus
from memory.index.postings import Rows
from memory.index.table import Floats, Mask
from memory.text.identifiers import abbreviations, hash_shape
from memory.text.keywords import Identifier, QueryTerms, note_terms

K1 = 1.2
B = 0.5
# In a store of three notes no word would look rare. Rarity counts this many more without it.
IMAGINED_NOTES = 10
OWN_ID_STRENGTH = 10


@dataclass(frozen=True)
class KeywordScores:
    # About 1 for a note of average length that has each of the query's words once.
    notes: Floats
    # The share of the query's words, weighted by rarity, that each passage holds.
    passage_coverage: Floats
    # The same, but a word counts less the more often its note has it. It tells passages apart.
    passage_focus: Floats
    # By term: how rare it is, and the notes that hold it, in no particular order.
    rarities: dict[str, float]
    holders: dict[str, Rows]


def score_keywords(corpus: Corpus, query: QueryTerms) -> KeywordScores:
    bm25 = np.zeros(len(corpus), dtype=np.float32)
    coverage = np.zeros(len(corpus), dtype=np.float32)
    passage_coverage = np.zeros(len(corpus.note_of_passage), dtype=np.float32)
    passage_focus = np.zeros_like(passage_coverage)
    rarities, holders = {}, {}
    for term, (passages, owners) in corpus.occurrences(query.terms).items():
        rows, counts = _runs(owners)
        rarity = math.log(1 + (len(corpus) + IMAGINED_NOTES - len(rows) + 0.5) / (len(rows) + 0.5))
        rarities[term], holders[term] = rarity, rows
        if len(rows):
            damping = K1 * (1 - B) + K1 * B * corpus.relative_lengths.take(rows)
            np.add.at(bm25, rows, rarity * (K1 + 1) * counts / (counts + damping))
            np.add.at(coverage, rows, np.float32(rarity))
            passage_coverage[passages] += rarity  # A repeated index adds once.
            if corpus.has_long_notes:
                passage_focus[passages] += np.repeat(
                    rarity / np.sqrt(counts), counts.astype(np.intp)
                )
    scale = 1 / sum(rarities.values()) if rarities else 0.0
    # One shared word out of five should not outweigh a match in meaning.
    return KeywordScores(
        notes=bm25 * np.sqrt(coverage) * scale**1.5,
        passage_coverage=passage_coverage * scale,
        passage_focus=passage_focus * scale,
        rarities=rarities,
        holders=holders,
    )


def _runs(rows: Rows) -> tuple[Rows, Floats]:
    """Each run's value and length."""
    if not len(rows):
        return rows, np.zeros(0, dtype=np.float32)
    bounds = np.concatenate(([0], np.flatnonzero(rows[1:] != rows[:-1]) + 1, [len(rows)]))
    return rows.take(bounds[:-1]), (bounds[1:] - bounds[:-1]).astype(np.float32)


@dataclass(frozen=True)
class IdentifierMatches:
    # 1 for each identifier that a note holds, half if only as separate words, more for its own.
    strength: Floats
    # Notes that are relevant for their identifiers alone.
    answers: Mask
    # Notes that cannot be the answer, however close in meaning: INC-4021 when INC-4012 is asked.
    ruled_out: Mask
    found: set[Identifier]


def match_identifiers(corpus: Corpus, query: QueryTerms) -> IdentifierMatches:
    strength = np.zeros(len(corpus), dtype=np.float32)
    suspect = np.full(len(corpus), query.only_identifiers)
    found = set()
    terms = [term for each in query.identifiers for term in (each.whole, each.shape, *each.parts)]
    # A short form's terms include its shape, which another long hash that begins alike lacks.
    short_forms = {
        form: note_terms(form) for each in query.identifiers for form in abbreviations(each.whole)
    }
    terms += chain(*short_forms.values(), map(hash_shape, short_forms))
    occurrences = corpus.occurrences(terms) if terms else {}

    # Codes of one series share their shape and a part, which most notes may hold.
    @lru_cache(maxsize=16)
    def notes_with(term: str) -> Mask:
        return corpus.holding(occurrences[term])

    for identifier in query.identifiers:
        before = strength.sum()
        exact = notes_with(identifier.whole)
        same_shape = notes_with(identifier.shape)
        for form in abbreviations(identifier.whole):
            same_shape = same_shape | notes_with(hash_shape(form))
            if len(occurrences[short_forms[form][0]].notes):
                exact = exact | np.logical_and.reduce(list(map(notes_with, short_forms[form])))
        look_alike = same_shape & ~exact
        as_words = np.logical_and.reduce([notes_with(part) for part in identifier.parts])
        strength += np.where(exact, 1, 0.5 * (as_words & ~look_alike))
        suspect |= look_alike
        with suppress(ValueError):
            if (row := corpus.notes.row_of(UUID(identifier.whole))) is not None:
                strength[row] += OWN_ID_STRENGTH
        if strength.sum() > before:
            found.add(identifier)
    unmatched = strength == 0
    answers = ~unmatched if query.only_identifiers else strength >= 1
    return IdentifierMatches(strength, answers, suspect & unmatched, found)
