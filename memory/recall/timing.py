"""What scoring adds for a question about time: the notes of a period, or the newest ones."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from memory.index.corpus import Corpus
from memory.index.table import NEVER, Mask, microseconds
from memory.recall.filtering import DAY
from memory.recall.keyword_scoring import score_keywords
from memory.recall.scoring import Match
from memory.text.keywords import query_terms
from memory.text.paths import DIARY_TERM
from memory.text.periods import Naming, Period
from memory.text.requests import Request

DATE_BONUS = 0.15
# Only settles a tie: a daily note begins at midnight, so it would be the last of its day.
DIARY_BONUS = 0.001
# People often write an event down some days after it.
SLACK_BEFORE, SLACK_AFTER = DAY, 7 * DAY
# A note is as much on the topic as the best one with these shares of its score and of its words.
PEER_SCORE = 0.55
PEER_WORDS = 0.5
NEWEST_BONUS = 0.1


def in_periods(match: Match, corpus: Corpus, request: Request, current: Mask) -> Match:
    """A period lifts its notes. It cuts none from a topic, because it may have been misread."""
    scores, topic, periods = match.scores, match.topic, request.periods
    occurred = _occurred(corpus, periods)
    # "3 May" in a note's text means that day. "Last week" only may, and "may" is mostly a verb.
    dates = [each for each in periods if each.naming is Naming.DATE and each.text.lower() != "may"]
    during = occurred | _mention(corpus, dates)
    is_empty = not (during & current).any()
    worded = _mention(corpus, periods if is_empty or not request.topic else ())
    around = during | worded | _occurred(corpus, periods, SLACK_BEFORE, SLACK_AFTER)
    sure = occurred if request.is_overview else during
    final = scores.final + DATE_BONUS * (sure.astype(np.float32) + around)
    relevant, is_a_guess = scores.relevant, topic.is_a_guess
    if request.is_overview:
        days = [each for each in periods if each.start and (each.end - each.start).days < 2]
        diaries = corpus.holding(corpus.occurrences([DIARY_TERM])[DIARY_TERM])
        final = final + DIARY_BONUS * (diaries & _occurred(corpus, days))
        # Alone, "yesterday" may be the very word that is looked for.
        relevant, is_a_guess = during if request.topic else during | worded, is_empty
    elif request.is_broad and not is_empty:
        in_its_words = relevant & (scores.keyword > 0)
        is_a_guess = not (during & current & in_its_words).any()
        relevant = during | around & in_its_words if is_a_guess else relevant
    timely = None
    if request.is_about_the_past and all(each.naming is Naming.RELATIVE for each in periods):
        # Any later note may tell of yesterday, but no earlier one can.
        timely = _occurred(corpus, periods, after=NEVER // 2)
    return Match(
        replace(scores, final=final, relevant=relevant),
        match.passage_scores,
        replace(topic, periods=periods, timely=timely, is_a_guess=is_a_guess),
    )


def newest_first(match: Match, corpus: Corpus, current: Mask, now: datetime) -> Match:
    """Among the notes that are about as much on the topic as the best, the newer scores higher."""
    scores, topic, times = match.scores, match.topic, corpus.notes["occurred_at"]
    rows = np.flatnonzero(scores.relevant & current & (times <= microseconds(now)))
    if not len(rows):
        return match
    best = int(rows[scores.final[rows].argmax()])
    rows = rows[scores.final[rows] >= PEER_SCORE * scores.final[best]]
    shares = np.zeros(len(rows))
    for word in set(topic.words).difference(topic.lacking_in(best)):
        holds = np.logical_and.reduce([np.isin(rows, topic.holders[term]) for term in word.terms])
        # The last call with Fernway is not a later one with Oakline.
        shares += np.where(holds, topic.share([word]), -1 if word.is_name else 0)
    rows = rows[shares >= PEER_WORDS * shares.max(initial=0)]
    rows = rows[np.lexsort((scores.final[rows], times[rows]))[::-1]]
    final = scores.final.copy()
    final[rows] = final[scores.relevant & current].max() + NEWEST_BONUS / np.arange(
        1, len(rows) + 1
    )
    scores = replace(scores, final=final, lift=final - scores.final)
    return Match(scores, match.passage_scores, replace(topic, wants_newest=True))


def _occurred(corpus: Corpus, periods: Sequence[Period], before: int = 0, after: int = 0) -> Mask:
    times = corpus.notes["occurred_at"]
    within = np.zeros(len(corpus), dtype=np.bool_)
    for period in periods:
        start = microseconds(period.start) - before if period.start else -NEVER
        within |= (times >= start) & (times < microseconds(period.end) + after)
    return within


def _mention(corpus: Corpus, periods: Sequence[Period]) -> Mask:
    """The notes that spell one out, whenever they were written."""
    mention = np.zeros(len(corpus), dtype=np.bool_)
    for period in periods:
        coverage = score_keywords(corpus, query_terms(period.text)).passage_coverage
        mention |= corpus.best_of_passages(coverage) > 0.999
    return mention
