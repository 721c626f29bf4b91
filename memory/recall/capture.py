"""Hands an agent's read to the retrieval audit, inside the read's own transaction.

The read pays for one INSERT and never touches the broker. The row commits with the chain's, so
every answered read has one, whatever becomes of the workers.
"""

import logging
import uuid
from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from audit.models.retrieval import Capture, Tool
from heartwood import sql
from memory.access import Access
from memory.blindspots.asks import settings_of
from memory.blindspots.leads import hit_of, lead_of, opened_hit
from memory.models import Revision
from memory.recall.outcomes import Evidence, Outcome
from memory.tasks.captures import file_waiting_captures

logger = logging.getLogger(__name__)


def capture_retrieval(access: Access, *, tool: str, retrieval_id: UUID, outcome: Outcome) -> None:
    """`tool` is search or recall."""
    _capture(
        access,
        lambda: {
            "id": retrieval_id,
            "tool": tool,
            "query": outcome.question.query,
            "settings": settings_of(outcome.question),
            "evidence": outcome.evidence.value,
            "count": len(outcome.results),
            "hits": [hit_of(each, outcome) for each in outcome.results],
            "dropped": [hit_of(each, outcome) for each in outcome.dropped],
            "lead": None if outcome.evidence is Evidence.FOUND else lead_of(outcome),
        },
    )


def capture_open(
    access: Access, *, asked_for: str, space: str | None, revisions: Sequence[Revision]
) -> None:
    """`revisions` is the one opened, none, or the several notes that share the title."""
    _capture(
        access,
        lambda: {
            "id": uuid.uuid4(),
            "tool": Tool.OPEN,
            # A title that matched is the note's own, and must go out of sight along with it.
            "query": "" if revisions else asked_for,
            "settings": {"space": space} if space else {},
            "evidence": (Evidence.FOUND if revisions else Evidence.MISSING).value,
            "count": len(revisions),
            "hits": [opened_hit(each) for each in revisions],
        },
    )


def _capture(access: Access, describe: Callable[[], dict[str, Any]]) -> None:
    actor = access.actor
    if not (settings.RETRIEVAL_AUDIT and actor.token_id and actor.user_id):
        return
    try:
        capture = Capture(
            organization_id=actor.organization_id,
            owner_id=actor.user_id,
            token_id=actor.token_id,
            agent_name=actor.agent_name,
            time=timezone.now(),
            **describe(),
        )
        # Without a savepoint, a failed INSERT would make PostgreSQL refuse the chain's row too.
        with transaction.atomic():
            sql.insert(capture)
    except Exception:
        logger.exception("A read was answered, but could not be added to the retrieval audit.")
    else:
        file_waiting_captures.wake()
