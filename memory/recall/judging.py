"""The judge stage, between rank and pack."""

from collections.abc import Sequence
from uuid import UUID

from judge import values
from judge.models import Policy
from judge.ranking import judge_recall
from memory.access import Access
from memory.models import Revision
from memory.recall.outcomes import Candidate, Reason
from memory.recall.question import Question
from memory.recall.sources import OPENING_CHARS

# Packing comes after the judge, so what it drops was still a candidate.
STILL_IN = (None, Reason.RANK, Reason.BUDGET)


def judge(
    access: Access,
    policy: Policy | None,
    *,
    recall_id: UUID,
    question: Question,
    candidates: Sequence[Candidate],
) -> values.Ordering:
    if policy is None:
        return values.Ordering(order=(), ranker_reason=values.RankerReason.NOT_OPTED_IN)
    if question.automatic:  # Nobody chose to ask memory this, and a prompt can hold anything.
        return values.Ordering(order=(), ranker_reason=values.RankerReason.AUTOMATIC)
    if access.end_user and access.end_user.is_lately_erased and access.is_newcomers:
        # A late call. Its request would store their words again, and send them out.
        return values.Ordering(order=(), ranker_reason=values.RankerReason.HELD_BACK)
    return judge_recall(
        policy=policy,
        actor=access.actor,
        recall_id=recall_id,
        query=question.query,
        candidates=for_the_judge(candidates),
    )


def for_the_judge(candidates: Sequence[Candidate]) -> list[values.JudgeCandidate]:
    """The best of those that passed access, the filters and the relevance floor."""
    eligible = [
        each
        for each in candidates
        if each.relevant and each.reason in STILL_IN and not each.is_copy
    ]
    return [
        values.JudgeCandidate(
            note_id=each.note_id,
            revision=each.revision,
            title=each.title,
            passage=_best_passage(each),
            body=body,
            classification=each.classification,
            personal_data=each.personal_data,
            score=each.score,
        )
        for each in eligible[: values.MAX_CANDIDATES]
        if (body := _whole_body(each))
    ]


def _best_passage(candidate: Candidate) -> str:
    """Without the heading and properties that a snippet gains: the egress check reads the body."""
    source = candidate.source
    return source.text(source.best[0]) if source else candidate.opening


def _whole_body(candidate: Candidate) -> str | None:
    """The egress check reads all of it. None if it was erased a moment ago."""
    if len(candidate.opening) < OPENING_CHARS:
        return candidate.opening
    revision = Revision.objects.filter(note_id=candidate.note_id, number=candidate.revision)
    return revision.values_list("body", flat=True).first()
