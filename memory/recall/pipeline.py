"""A recall: authorize, filter, score, rank, compare, read, judge, pack, weigh, record."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
from django.db import transaction
from django.utils import timezone

from audit import chain
from audit.proof.rows import Value, millionths
from judge.policies import active_policy
from judge.values import Ordering, Unrecordable
from memory import events
from memory.access import Access
from memory.index.cache import readable_corpus
from memory.index.corpus import Corpus
from memory.index.embedder import KEYWORDS_ONLY, Embedder, current_embedder
from memory.index.reader import NO_READER, current_reader
from memory.index.table import id_key
from memory.recall.capture import capture_retrieval
from memory.recall.codec import without_text
from memory.recall.explanations import keep_explanation
from memory.recall.fetching import fetch
from memory.recall.filtering import is_current, screen
from memory.recall.judging import judge
from memory.recall.languages import ENGLISH_MODEL
from memory.recall.matching import Matcher
from memory.recall.outcomes import Candidate, Outcome
from memory.recall.packing import pack
from memory.recall.question import Effort, Question
from memory.recall.ranking import rank, scored
from memory.recall.reading import Reading, reading_of, reorder
from memory.recall.support import weigh
from memory.recall.topic import Topic, topic_of_nothing
from memory.recall.updates import find_suspects, with_updates


@dataclass(frozen=True)
class Recall:
    id: UUID
    outcome: Outcome
    judgement: Ordering


@dataclass(frozen=True)
class Shortlist:
    """`candidates` come best first. There is no `reading` where the reader cannot help."""

    candidates: list[Candidate]
    topic: Topic
    reading: Reading | None
    warnings: tuple[str, ...]


def recall(*, access: Access, question: Question) -> Recall:
    recall_id = uuid.uuid4()
    # Read before the notes, so that the judge notices any erasure since.
    policy = active_policy(access.actor.organization_id)
    found = shortlist(access, question)
    judgement = judge(
        access, policy, recall_id=recall_id, question=question, candidates=found.candidates
    )
    outcome = _settle(found, question, judgement.order)
    # A second try is rare, and a savepoint would cost every trial two statements.
    try:
        return _record(access, Recall(recall_id, outcome, judgement))
    except Unrecordable:
        return _record(access, Recall(recall_id, outcome, judgement.unjudged))


def _record(access: Access, done: Recall) -> Recall:
    judgement = done.judgement
    record = _summary(access, done.outcome) | {
        "ranker": judgement.ranker,
        "ranker_reason": judgement.ranker_reason,
        "decision_id": str(judgement.decision_id) if judgement.decision_id else None,
    }
    with transaction.atomic():
        keep_explanation(access, recall_id=done.id, outcome=done.outcome)
        capture_retrieval(access, tool="recall", retrieval_id=done.id, outcome=done.outcome)
        judgement.follow_up()
        chain.append(events.RECALLED, actor=access.actor, ref=done.id, data=record)
    return done


def search(
    *, access: Access, question: Question, among: Iterable[UUID] | None = None
) -> tuple[UUID, Outcome]:
    """Like a recall, but never judged. With `among`, no other note counts as relevant."""
    retrieval_id = uuid.uuid4()
    outcome = _settle(shortlist(access, question, among=among), question)
    record = _summary(access, outcome)
    with transaction.atomic():
        if access.actor.is_agent:
            capture_retrieval(access, tool="search", retrieval_id=retrieval_id, outcome=outcome)
        chain.append(events.SEARCHED, actor=access.actor, ref=retrieval_id, data=record)
    return retrieval_id, outcome


def examine(
    *,
    access: Access,
    question: Question,
    also: Iterable[UUID] = (),
    now: datetime | None = None,
    in_the_past: bool = False,
) -> Outcome:
    """The local outcome, with nothing recorded or sent. Readable notes in `also` are candidates."""
    return _settle(shortlist(access, question, also, now, in_the_past=in_the_past), question)


def shortlist(
    access: Access,
    question: Question,
    also: Iterable[UUID] = (),
    now: datetime | None = None,
    *,
    in_the_past: bool = False,
    among: Iterable[UUID] | None = None,
) -> Shortlist:
    filters, embedder, now = question.filters, current_embedder(), now or timezone.now()
    corpus = readable_corpus(access, filters.space, embedder)
    moment = (filters.as_of or now).astimezone(ZoneInfo(question.timezone or access.timezone))
    if not len(corpus):
        topic = topic_of_nothing(question.query, moment)
        return Shortlist([], topic, None, tuple(_warnings(corpus, embedder, question, topic)))
    verdicts = screen(corpus.notes, filters, now, in_the_past=in_the_past)
    found = Matcher(access, corpus, embedder, is_current(verdicts), moment).match(question.query)
    scores, topic = found.scores, found.topic
    if question.is_small_talk:
        scores, topic = replace(scores, relevant=np.zeros_like(scores.relevant)), Topic(text="")
    if among is not None:
        is_among = np.isin(corpus.notes["key"], list(map(id_key, among)))
        scores = replace(scores, relevant=scores.relevant & is_among)
    also_rows = [row for row in map(corpus.notes.row_of, also) if row is not None]
    ranked = rank(corpus.notes, scores, verdicts, question, also_rows)
    suspects = []
    if embedder and among is None:
        suspects = find_suspects(
            corpus,
            ranked,
            question,
            scores=scores.final,
            profile=embedder.profile,
            now=now,
            in_the_past=in_the_past,
        )
    unranked = {each.newer for each in suspects}.difference(each.row for each in ranked)
    ranked += [scored(corpus.notes, scores, verdicts, row) for row in sorted(unranked)]
    candidates = fetch(
        access, corpus, ranked, passage_scores=found.passage_scores, terms=topic.rarities.keys()
    )
    if suspects:
        candidates = with_updates(candidates, suspects, corpus.notes, unranked)
    reading = reading_of(topic)
    if reading and question.effort is Effort.CAREFUL and not topic.wants_newest:
        candidates = reorder(candidates, reading)
    return Shortlist(
        candidates, topic, reading, tuple(_warnings(corpus, embedder, question, topic))
    )


def _settle(found: Shortlist, question: Question, judged_order: Sequence[UUID] = ()) -> Outcome:
    packed = pack(found.candidates, question, judged_order=judged_order)
    return weigh(replace(packed, warnings=found.warnings), found.topic, found.reading)


def _warnings(
    corpus: Corpus, embedder: Embedder | None, question: Question, topic: Topic
) -> Iterator[str]:
    if embedder is None:
        yield KEYWORDS_ONLY
    elif waiting := len(corpus) - int(corpus.embedded.sum()):
        notes = "1 note is" if waiting == 1 else f"{waiting} notes are"
        yield f"{notes} still being embedded, and can be found only by keyword for now."
    if embedder and embedder.reads_only_english and not topic.is_english:
        yield ENGLISH_MODEL
    if question.effort is Effort.CAREFUL and current_reader() is None:
        yield NO_READER


def _summary(access: Access, outcome: Outcome) -> dict[str, Value]:
    return {
        "settings": without_text(outcome.question, access),
        "evidence": outcome.evidence.value,
        "support": outcome.support.value,
        "count": len(outcome.results),
        "results": [
            {
                "note_id": str(each.note_id),
                "revision": each.revision,
                "score": millionths(each.score),
            }
            for each in outcome.results
        ],
        # The reply gave their titles, so they were disclosed too.
        "dropped": [
            {"note_id": str(each.note_id), "reason": each.reason and each.reason.value}
            for each in outcome.dropped
        ],
    }
