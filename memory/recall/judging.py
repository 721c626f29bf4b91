"""The judge stage, between rank and pack."""

from collections.abc import Sequence
from uuid import UUID

from judge import values
from judge.policies import active_policy
from judge.ranking import judge_recall
from memory.access import Access
from memory.recall.outcomes import Candidate, Reason

Judgement = values.Verdict

# Packing comes after the judge, so what it drops was still a candidate.
STILL_IN = (None, Reason.RANK, Reason.BUDGET)


def judge(
    access: Access, *, recall_id: UUID, query: str, candidates: Sequence[Candidate]
) -> Judgement:
    policy = active_policy(access.actor.organization_id)
    if policy is None:
        return Judgement(order=(), ranker_reason=values.RankerReason.NOT_OPTED_IN)
    return judge_recall(
        policy=policy,
        actor=access.actor,
        recall_id=recall_id,
        query=query,
        candidates=for_the_judge(candidates),
    )


def for_the_judge(candidates: Sequence[Candidate]) -> list[values.Candidate]:
    """The best of those that passed access, the filters and the relevance floor."""
    eligible = [each for each in candidates if each.relevant and each.reason in STILL_IN]
    return [
        values.Candidate(
            note_id=each.note_id,
            revision=each.revision,
            title=each.title,
            passage=each.snippet,
            body=each.body,
            classification=each.classification,
            personal_data=each.personal_data,
            score=each.score,
        )
        for each in eligible[: values.MAX_CANDIDATES]
    ]
