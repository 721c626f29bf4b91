"""Hands an agent's read to the retrieval audit, inside the read's own transaction."""

from collections.abc import Sequence
from uuid import UUID

from memory.access import Access
from memory.models import Revision
from memory.recall.outcomes import Outcome


def capture_retrieval(access: Access, *, tool: str, retrieval_id: UUID, outcome: Outcome) -> None:
    """`tool` is search or recall."""


def capture_open(
    access: Access, *, asked_for: str, space: str | None, revisions: Sequence[Revision]
) -> None:
    """`revisions` is the one opened, none, or the several notes that share the title."""
