"""Which of an app's end users have writes that wait, or notes that are flagged.

Both are found through the app's tokens, so the work does not grow with the number of end users.
"""

from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from heartwood.actor import Actor
from memory.access import end_users_notes, end_users_proposals
from memory.models import App, Proposal

MOST_COUNTED = 100


@dataclass(frozen=True)
class Unattended:
    """How many each end user has. Counting stops at `MOST_COUNTED` of each kind."""

    waiting: Counter[UUID]
    flagged: Counter[UUID]


def unattended_in(actor: Actor, app: App) -> Unattended:
    token_ids = list(app.tokens.values_list("id", flat=True))
    waiting = end_users_proposals(actor).filter(token__in=token_ids, status=Proposal.Status.PENDING)
    flagged = end_users_notes(actor).filter(flagged_by__in=token_ids)
    return Unattended(
        waiting=Counter(waiting.values_list("space_id", flat=True)[:MOST_COUNTED]),
        flagged=Counter(flagged.values_list("space_id", flat=True)[:MOST_COUNTED]),
    )
