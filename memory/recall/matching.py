"""Works out what a query asks for, and scores the notes for that."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from django.db.models import Q

from heartwood.models import User
from memory.access import Access
from memory.index.corpus import Corpus
from memory.index.embedder import Embedder
from memory.index.table import Mask, id_key
from memory.models import NoteClass
from memory.recall.corrections import Corrector
from memory.recall.keyword_scoring import score_keywords
from memory.recall.scoring import KEYWORD_WEIGHT, Match, Scores, score
from memory.recall.timing import in_periods, newest_first
from memory.recall.topic import Topic
from memory.text.keywords import query_terms
from memory.text.pasted import question_within
from memory.text.query_words import topic_words
from memory.text.requests import Request, request_in

MOST_FACTS = 1000
OVERVIEW_SCORE = 0.25
# Of a question and its pasted text, the one that does not lead adds this share of its score.
SECOND_SHARE = 0.25


@dataclass(frozen=True)
class Matcher:
    """`now` is in the asker's time zone."""

    access: Access
    corpus: Corpus
    embedder: Embedder | None
    current: Mask
    now: datetime

    def match(self, query: str) -> Match:
        asked = question_within(query)
        if asked is None:
            return self._question(query)
        alone, whole = self._question(asked.question), self._score(query)
        stands_alone = asked.stands_alone and bool(alone.topic.words or alone.topic.is_look_up)
        if self._best(alone) >= (0 if stands_alone else self._best(whole)):
            return self._merged(alone, whole)
        # What fits the pasted text need not answer a question that found nothing by itself.
        topic = replace(
            whole.topic,
            is_a_guess=stands_alone,
            unmatched=alone.topic.unmatched,
            periods=alone.topic.periods,
            corrections=alone.topic.corrections,
        )
        return self._merged(replace(whole, topic=topic), alone)

    def _question(self, question: str) -> Match:
        request = request_in(question, self.now)
        match = self._overview(request) if request.is_overview else self._corrected(request.topic)
        if request.periods:
            match = in_periods(match, self.corpus, request, self.current)
        if request.wants_newest:
            match = newest_first(match, self.corpus, self.current, self.now)
        if request.is_overview and not request.is_about_the_past and self._best(match) < 0:
            # A page may be titled "About me", and plans are written down before their day.
            plain = self._score(question)
            return replace(
                plain, topic=replace(plain.topic, periods=request.periods, is_a_guess=True)
            )
        return match

    def _score(self, text: str) -> Match:
        return score(self.corpus, text, embedder=self.embedder, current=self.current)

    def _corrected(self, text: str) -> Match:
        match = self._score(text)
        found = list(Corrector(self.access, self.corpus, match, self.embedder).corrections())
        if not found:
            return match
        for word, correction in reversed(found):
            if correction.is_applied:
                text = text[: word.start] + correction.read_as + text[word.end :]
        match = match if text == match.topic.text else self._score(text)
        corrections = list(dict.fromkeys(correction for _, correction in found))
        is_a_guess = any(each.is_a_guess for each in corrections)
        topic = replace(match.topic, corrections=corrections, is_a_guess=is_a_guess)
        return replace(match, topic=topic)

    def _overview(self, request: Request) -> Match:
        """There is no topic, but a word such as "decide" still puts its notes first."""
        terms = query_terms(request.topic)
        words = tuple(term for word in topic_words(request.topic, terms) for term in word.terms)
        wanted = () if request.wants_newest else words
        keywords = score_keywords(self.corpus, replace(terms, words=wanted, compounds=()))
        everything = np.ones(len(self.corpus), dtype=np.bool_)
        scores = Scores(
            final=OVERVIEW_SCORE + KEYWORD_WEIGHT * keywords.notes,
            relevant=self._facts_of_the_asker() if request.is_about_me else everything,
            keyword=keywords.notes,
            vector=np.full(len(self.corpus), np.nan),
        )
        return Match(scores, keywords.passage_coverage, Topic(text=request.topic, is_look_up=True))

    def _facts_of_the_asker(self) -> Mask:
        """Notes with them as the subject, and memories with none in their personal space.

        All of an end user's memories count, as the app may call them by any name.
        """
        actor = self.access.actor
        if actor.end_user_id:
            theirs = Q(space=actor.end_user_id, note_class=NoteClass.MEMORY)
        else:
            name = User.objects.values_list("username", flat=True).get(id=str(actor.user_id))
            theirs = Q(current__subject__iexact=name) | Q(
                current__subject="", space__owner=actor.user_id, note_class=NoteClass.MEMORY
            )
        facts = self.access.notes().filter(theirs)
        ids = facts.order_by("-current__occurred_at").values_list("id", flat=True)[:MOST_FACTS]
        return np.isin(self.corpus.notes["key"], list(map(id_key, ids)))

    def _best(self, match: Match) -> float:
        """Below 0 if it finds nothing."""
        return float(match.scores.final[match.scores.relevant & self.current].max(initial=-1))

    def _merged(self, first: Match, second: Match) -> Match:
        """The notes that `first` finds, and after them those that only `second` does."""
        ours, theirs = first.scores, second.scores
        lift = SECOND_SHARE * np.maximum(theirs.final, 0) * (not first.topic.wants_newest)
        scores = replace(
            ours,
            final=ours.final + lift,
            relevant=ours.relevant | theirs.relevant,
            lift=lift if ours.lift is None else ours.lift,
        )
        is_theirs = (theirs.relevant & ~ours.relevant)[self.corpus.note_of_passage]
        passage_scores = np.where(is_theirs, second.passage_scores, first.passage_scores)
        return Match(scores, passage_scores, first.topic)
