"""Whether two queries ask the same thing."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from audit.retrieval.tallies import digest, plain
from memory.index.profiles import Profile
from memory.index.table import Floats
from memory.text.intents import action_of, answer_kinds, are_opposed
from memory.text.keywords import QueryTerms, note_terms, query_terms
from memory.text.query_words import Word, topic_words
from memory.text.words import ALPHABETIC_UNSPACED, IDEOGRAPHIC

# Words that share this much of an ending are mostly a contrast: inbound and outbound.
SHARED_ENDING = 3
# The stemmer leaves "recovery" and "recover" apart.
SHARED_STEM = 5
_UNSPACED = re.compile(f"[{IDEOGRAPHIC}{ALPHABETIC_UNSPACED}]")


@dataclass
class Wording:
    query: str
    vector: Floats | None = None

    @cached_property
    def terms(self) -> QueryTerms:
        return query_terms(self.query)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Stems, less stop words. A compound counts as its parts, so its punctuation does not."""
        return self.terms.words or (plain(self.query),)

    @cached_property
    def numbers(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if any(map(str.isdigit, word)))

    @cached_property
    def topic(self) -> list[Word]:
        return topic_words(self.query, self.terms)

    @cached_property
    def sequence(self) -> list[str]:
        return note_terms(self.query)

    @cached_property
    def key(self) -> int:
        """Stored with each variant. "Who" and "when" are stop words, so it may join two kinds."""
        return digest(sorted(self.words), self.numbers)

    def wants_something_else(self, other: "Wording") -> bool:
        ours, theirs = answer_kinds(self.query), answer_kinds(other.query)
        is_another = bool(ours and theirs and ours.isdisjoint(theirs))
        return is_another or are_opposed(self.query, other.query)

    def is_distinct_from(self, other: "Wording", cosine: float, profile: Profile) -> bool:
        """Whether something that the model barely notices makes this another question."""
        if self.numbers != other.numbers or self._lacks(other) or other._lacks(self):
            return True
        if self.wants_something_else(other):
            return True
        ours, theirs = self._own_terms(other), other._own_terms(self)
        if not (ours and theirs):
            # One only adds words, which may be what it asks for: "the offsite's budget".
            differs = bool(ours or theirs) and answer_kinds(self.query) != answer_kinds(other.query)
            return differs and cosine < profile.same_in_other_words
        is_swap = self._frame(ours) == other._frame(theirs)
        is_contrast = (
            (self._names(ours) and other._names(theirs))
            or (self._acts(ours, anywhere=is_swap) and other._acts(theirs, anywhere=is_swap))
            or bool(_endings(ours) & _endings(theirs))
        )
        if len(ours) == len(theirs) == 1:
            is_swap |= bool(self._qualified_by(ours) & other._qualified_by(theirs))
        # Without spaces, nothing shows whether one word stands in the place of another.
        is_swap |= any(map(_UNSPACED.match, ours))
        least = profile.same_but_for_a_word if is_swap else profile.same_in_other_words
        return is_contrast or cosine < least

    def _lacks(self, other: "Wording") -> bool:
        return not all(set(each.parts) <= set(self.words) for each in other.terms.identifiers)

    def _own_terms(self, other: "Wording") -> set[str]:
        """Those that the other has in no form, nor as another verb for the same action."""
        terms = {term for word in self.topic for term in word.terms if term in self.words}
        return {term for term in terms if not any(_are_akin(term, each) for each in other.words)}

    def _acts(self, terms: set[str], *, anywhere: bool) -> bool:
        """After the first word, "order" is more likely a thing, but "ordered" is an action."""
        verbs = [self.topic[0], *(word for word in self.topic if word.spelling.endswith("ed"))]
        doings = terms if anywhere else terms & {term for word in verbs for term in word.terms}
        return any(map(action_of, doings))

    def _names(self, terms: set[str]) -> bool:
        return any(word.is_name and terms.intersection(word.terms) for word in self.topic)

    def _frame(self, terms: set[str]) -> list[str]:
        return [term for term in self.sequence if term not in terms]

    def _qualified_by(self, terms: set[str]) -> set[str]:
        """The words right after these: "database", in "the staging database"."""
        return {after for term, after in pairwise(self.sequence) if term in terms} & set(self.words)


def _are_akin(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    is_a_form = len(shorter) >= SHARED_STEM and longer.startswith(shorter)
    return is_a_form or (action_of(one) or one) == (action_of(other) or other)


def _endings(terms: set[str]) -> set[str]:
    return {term[-SHARED_ENDING:] for term in terms}
