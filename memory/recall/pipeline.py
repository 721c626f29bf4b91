"""A recall, top to bottom: authorize, filter, score, rank, judge, pack, record."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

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
from memory.recall.capture import capture_retrieval
from memory.recall.codec import without_text
from memory.recall.explanations import keep_explanation
from memory.recall.fetching import fetch
from memory.recall.filtering import is_current, screen
from memory.recall.judging import judge
from memory.recall.outcomes import Candidate, Outcome
from memory.recall.packing import pack
from memory.recall.question import Question
from memory.recall.ranking import rank
from memory.recall.scoring import score


@dataclass(frozen=True)
class Recall:
    id: UUID
    outcome: Outcome
    judgement: Ordering


def recall(*, access: Access, question: Question) -> Recall:
    recall_id = uuid.uuid4()
    # Read before the notes, so that the judge notices any erasure since.
    policy = active_policy(access.actor.organization_id)
    candidates, warnings = _shortlist(access, question, (), timezone.now())
    judgement = judge(
        access, policy, recall_id=recall_id, query=question.query, candidates=candidates
    )
    outcome = replace(pack(candidates, question, judged_order=judgement.order), warnings=warnings)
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


def search(*, access: Access, question: Question) -> tuple[UUID, Outcome]:
    """Like a recall, but never judged."""
    retrieval_id = uuid.uuid4()
    outcome = examine(access=access, question=question)
    record = _summary(access, outcome)
    with transaction.atomic():
        if access.actor.is_agent:
            capture_retrieval(access, tool="search", retrieval_id=retrieval_id, outcome=outcome)
        chain.append(events.SEARCHED, actor=access.actor, ref=retrieval_id, data=record)
    return retrieval_id, outcome


def examine(
    *, access: Access, question: Question, also: Iterable[UUID] = (), now: datetime | None = None
) -> Outcome:
    """The local outcome, with nothing recorded or sent. Readable notes in `also` are candidates."""
    candidates, warnings = _shortlist(access, question, also, now or timezone.now())
    return replace(pack(candidates, question), warnings=warnings)


def _shortlist(
    access: Access, question: Question, also: Iterable[UUID], now: datetime
) -> tuple[list[Candidate], tuple[str, ...]]:
    filters, embedder = question.filters, current_embedder()
    corpus = readable_corpus(access, filters.space, embedder)
    if not len(corpus):
        return [], _warnings(corpus, embedder)
    verdicts = screen(corpus.notes, filters, now)
    scores, passage_scores = score(
        corpus,
        question.query,
        embedder=embedder,
        current=is_current(verdicts),
        now=filters.as_of or now,
    )
    also_rows = [row for row in map(corpus.notes.row_of, also) if row is not None]
    ranked = rank(corpus.notes, scores, verdicts, question, also_rows)
    candidates = fetch(
        access, corpus, ranked, passage_scores=passage_scores, budget_words=question.budget_words
    )
    return candidates, _warnings(corpus, embedder)


def _warnings(corpus: Corpus, embedder: Embedder | None) -> tuple[str, ...]:
    if embedder is None:
        return (KEYWORDS_ONLY,)
    if waiting := len(corpus) - int(corpus.embedded.sum()):
        notes = "1 note is" if waiting == 1 else f"{waiting} notes are"
        return (f"{notes} still being embedded, and can be found only by keyword for now.",)
    return ()


def _summary(access: Access, outcome: Outcome) -> dict[str, Value]:
    return {
        "settings": without_text(outcome.question, access),
        "evidence": outcome.evidence.value,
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
