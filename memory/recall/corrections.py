"""Reads a query's unknown words as words that the caller's notes do have.

The index holds no text, so it only points to a few notes, and the words are taken from those.
They come from the caller's corpus, and so never from a note that the caller may not read.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from memory.access import Access
from memory.index.corpus import Corpus, Occurrences
from memory.index.embedder import Embedder
from memory.index.table import Floats
from memory.index.vectors import unit
from memory.recall.fetching import fetch
from memory.recall.outcomes import Correction, Scored
from memory.recall.scoring import Match
from memory.text import spelling
from memory.text.identifiers import camel_case_words
from memory.text.keywords import fold, note_terms
from memory.text.query_words import Word

MOST_WORDS = 3
NEAREST_NOTES = 24
MOST_GUESSES = 6
# In a longer query that finds notes, a real word is no prefix.
FEW_WORDS = 2
# The least cosines between a short form and its long one. Any three words have initials, so those
# need more unless their line fits the rest of the query.
PREFIX_COSINE = 0.35
INITIALS_COSINE = 0.24
FITTING_INITIALS_COSINE = 0.12
TWO_INITIALS_COSINE = 0.35


class Corrector:
    def __init__(
        self, access: Access, corpus: Corpus, match: Match, embedder: Embedder | None
    ) -> None:
        self.access, self.corpus, self.match, self.embedder = access, corpus, match, embedder

    def corrections(self) -> Iterator[tuple[Word, Correction]]:
        topic = self.match.topic
        if topic.is_english and len(topic.unmatched) <= MOST_WORDS:
            ways = (self._slip, self._parts, self._completion, self._initials)
            for word in topic.unmatched:
                if found := next(filter(None, (way(word.spelling) for way in ways)), None):
                    yield word, found

    def _slip(self, typed: str) -> Correction | None:
        if not spelling.could_be_a_slip(typed):
            return None
        variants = sorted(spelling.one_slip_from(typed))
        terms = dict(zip(variants, note_terms(" ".join(variants)), strict=True))
        occurrences = self.corpus.occurrences(terms.values())
        held = [each for each in variants if len(occurrences[terms[each]].notes)]
        held.sort(key=lambda each: -len(occurrences[terms[each]].notes))
        for term in list(dict.fromkeys(terms[each] for each in held))[:MOST_GUESSES]:
            for stored in self._spellings_of(term, occurrences[term]):
                # Many variants that are no words share the stem.
                meant = [each for each in held if terms[each] == term and _is_word(each, stored)]
                if meant:
                    word = stored if fold(stored) in meant else meant[0]
                    word = word.capitalize() if word != stored and not stored.islower() else word
                    is_applied = not spelling.may_be_two_names(typed, word)
                    # graphql and graphiql are two things, though kubctl and kubectl are one.
                    is_sure = spelling.is_english_word(word) or len(word) == len(typed)
                    return Correction(
                        typed, word, is_applied, is_a_guess=is_applied and not is_sure
                    )
        return None

    def _spellings_of(self, term: str, occurrences: Occurrences) -> list[str]:
        """Those in lower case first, since they show that it is no name."""
        scores = np.zeros_like(self.match.passage_scores)
        scores[occurrences.passages] = 1
        text = self._text_of(np.unique(occurrences.notes)[:MOST_GUESSES].tolist(), scores)
        words = {word for word in spelling.words_in(text) if note_terms(word)[:1] == [term]}
        return sorted(words, key=str.swapcase)

    def _parts(self, typed: str) -> Correction | None:
        """LegacyCheckout, where a note has useLegacyCheckout or the two words."""
        parts = " ".join(camel_case_words(typed)) if typed.isalpha() else ""
        if parts and spelling.holds_parts(self._nearest_text, parts):
            return Correction(typed, parts)
        return None

    def _completion(self, typed: str) -> Correction | None:
        if not spelling.could_be_cut_short(typed):
            return None
        does_well = len(self.match.topic.words) > FEW_WORDS and self.match.scores.relevant.any()
        if does_well and spelling.is_english_word(typed):
            return None
        longer = spelling.completions(typed, self._nearest_text)
        word = self._closest(typed, dict.fromkeys(longer, PREFIX_COSINE))
        if word is None:
            return None
        return Correction(typed, word, is_applied=not spelling.may_be_a_longer_name(typed, word))

    def _initials(self, typed: str) -> Correction | None:
        if not spelling.could_be_initials(typed):
            return None
        others = {
            term for each in self.match.topic.words if each.spelling != typed for term in each.terms
        }
        found = {}
        for line in self._nearest_text.splitlines():
            for words in spelling.phrases_with_initials(typed, line):
                fits = not others or not others.isdisjoint(note_terms(line))
                found[words] = FITTING_INITIALS_COSINE if fits else INITIALS_COSINE
        phrase = self._closest(
            typed, found if typed[2:] else dict.fromkeys(found, TWO_INITIALS_COSINE)
        )
        return Correction(typed, phrase, is_a_guess=True) if phrase else None

    def _closest(self, typed: str, forms: dict[str, float]) -> str | None:
        """The model tells a long form from a coincidence, if roughly. Each has its least cosine."""
        if (embedder := self.embedder) is None or not forms:
            return None
        short = unit(embedder.embed_query(typed).tobytes())
        margins = {
            form: embedder.profile.scaled(float(short @ unit(embedder.embed_query(form).tobytes())))
            - least
            for form, least in islice(forms.items(), MOST_GUESSES)
        }
        best = max(margins, key=margins.__getitem__)
        return best if margins[best] >= 0 else None

    @cached_property
    def _nearest_text(self) -> str:
        finals = self.match.scores.final
        rows = np.argpartition(-finals, min(NEAREST_NOTES, len(finals)) - 1)[:NEAREST_NOTES]
        rows = rows[np.argsort(-finals[rows])]
        return self._text_of(rows.tolist(), self.match.passage_scores)

    def _text_of(self, rows: list[int], passage_scores: Floats) -> str:
        ranked = [Scored(row=row, score=0) for row in rows]
        notes = fetch(self.access, self.corpus, ranked, passage_scores=passage_scores)
        return "\n".join(text for note in notes for text in (note.title, *note.passages))


def _is_word(variant: str, stored: str) -> bool:
    return variant == fold(stored) or spelling.is_english_word(variant)
