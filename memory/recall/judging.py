"""The judge stage, between rank and pack."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from memory.access import Access
from memory.recall.outcomes import Candidate


@dataclass(frozen=True, kw_only=True)
class Judgement:
    """An empty `order` leaves the local one."""

    order: Sequence[UUID] = ()
    ranker: str = "local"
    ranker_reason: str | None = None
    decision_id: UUID | None = None


def judge(
    access: Access, *, recall_id: UUID, query: str, candidates: Sequence[Candidate]
) -> Judgement:
    return Judgement(ranker_reason="not_opted_in")
