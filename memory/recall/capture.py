"""Hands an agent's read to the retrieval audit, inside the read's own transaction.

The read pays for one INSERT and never touches the broker. The row commits with the chain's, so
it needs no worker. If the database refuses it, the read goes on and the log names it.
"""

import logging
import uuid
from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from audit.models.retrieval import AuditedTool, Capture, Hit
from heartwood import background
from heartwood.db import sql
from memory.access import Access
from memory.accounts.end_users import hold_end_user
from memory.models import Revision
from memory.recall.codec import with_text
from memory.recall.outcomes import Candidate, Evidence, Outcome, Reason, Support, describe
from memory.recall.support import is_doubtful

logger = logging.getLogger(__name__)


def capture_retrieval(access: Access, *, tool: str, retrieval_id: UUID, outcome: Outcome) -> None:
    """`tool` is search or recall."""
    _capture(
        access,
        retrieval_id,
        lambda: {
            "tool": tool,
            "query": outcome.question.query,
            "settings": with_text(outcome.question),
            "evidence": outcome.evidence.value,
            "count": len(outcome.results),
            "hits": [hit_of(each, outcome) for each in outcome.results],
            "dropped": [hit_of(each, outcome) for each in outcome.dropped],
            "lead": None if outcome.support is Support.STRONG else lead_of(outcome),
            "support": outcome.support.value,
            "review_due": is_doubtful(outcome) and not outcome.question.automatic,
        },
    )


def capture_open(
    access: Access, *, asked_for: str, space: str | None, revisions: Sequence[Revision]
) -> None:
    """`revisions` is the one opened, none, or the several notes that share the title."""
    _capture(
        access,
        uuid.uuid4(),
        lambda: {
            "tool": AuditedTool.OPEN,
            # A title that matched is the note's own, and must go out of sight along with it.
            "query": "" if revisions else asked_for,
            "settings": {"space": space} if space else {},
            "evidence": (Evidence.FOUND if revisions else Evidence.MISSING).value,
            "count": len(revisions),
            "hits": [opened_hit(each) for each in revisions],
        },
    )


def _capture(access: Access, read_id: UUID, describe: Callable[[], dict[str, Any]]) -> None:
    actor = access.actor
    # Even with the audit off: the rest of the read's record must not outlive an erasure either.
    if (end_user := hold_end_user(actor)) and not end_user.name:
        return  # They were erased lately, so what they ask is not kept.
    if not (settings.RETRIEVAL_AUDIT and actor.token_id and actor.user_id):
        return
    try:
        capture = Capture(
            id=read_id,
            organization_id=actor.organization_id,
            owner_id=actor.user_id,
            token_id=actor.token_id,
            end_user_id=actor.end_user_id,
            by_newcomer=access.is_newcomers,
            agent_name=actor.agent_name,
            time=timezone.now(),
            **describe(),
        )
        # Without a savepoint, a failed INSERT would make PostgreSQL refuse the chain's row too.
        with transaction.atomic():
            sql.insert(capture)
    except Exception:
        logger.exception("The read %s could not be added to the retrieval audit.", read_id)
    else:
        background.wake("memory.file_captures")


def hit_of(candidate: Candidate, outcome: Outcome, reason: Reason | None = None) -> Hit:
    reason = reason or candidate.reason
    # Without the successor's title, the detail holds no user's text.
    detail = reason and describe(
        reason,
        outcome.question,
        nuance=candidate.nuance,
        kind=candidate.kind,
        note_class=candidate.note_class,
        successor_title="",
    )
    hit = Hit(
        note_id=str(candidate.note_id),
        revision=candidate.revision,
        score=candidate.score,
        note_class=candidate.note_class,
        reason=reason.value if reason else "",
        detail=detail or "",
    )
    if candidate.successor_id:
        hit["successor_id"] = str(candidate.successor_id)
    return hit


def opened_hit(revision: Revision) -> Hit:
    return Hit(
        note_id=str(revision.note_id),
        revision=revision.number,
        score=None,
        note_class=revision.note.note_class,
        reason="",
        detail="",
    )


def lead_of(outcome: Outcome) -> Hit | None:
    """The best match, or else one that is no longer current."""
    relevant = outcome.best_match or next(iter(outcome.dropped), None)
    return hit_of(relevant, outcome) if relevant else None
