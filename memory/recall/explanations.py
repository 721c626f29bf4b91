"""Keeps what is needed to explain a recall later, inside the recall's own transaction."""

from uuid import UUID

from memory.access import Access
from memory.recall.outcomes import Outcome


def keep_explanation(access: Access, *, recall_id: UUID, outcome: Outcome) -> None:
    """Called before the recall's chain row is appended."""
