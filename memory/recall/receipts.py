"""A recall's chain row with its proof, for whoever made the recall."""

from uuid import UUID

from django.db import transaction

from audit import chain
from audit.chain.inclusion import receipt_for
from audit.models import Entry
from audit.proof.receipts import Receipt
from heartwood.actor import Actor
from heartwood.errors import NotFound
from memory import events


def fetch_receipt(*, actor: Actor, recall_id: UUID) -> Receipt:
    """A person gets the receipts of all their agents, and an agent only its own.

    The row names notes that another token of the same owner may have no right to know of.
    """
    entry = Entry.objects.filter(
        log_id=actor.organization_id,
        ref=recall_id,
        user_id=actor.user_id,
        event__in=[events.RECALLED.name, events.SEARCHED.name],
    ).first()
    if entry is None or (actor.is_agent and not _made_by(entry, actor)):
        raise NotFound.about("recall_id", "You made no recall or search with this ID.")
    receipt = receipt_for(entry)
    with transaction.atomic():
        chain.append(events.RECEIPT_FETCHED, actor=actor, ref=recall_id, data={"row": entry.seq})
    return receipt


def _made_by(entry: Entry, agent: Actor) -> bool:
    # Without parsing, so that a damaged row fails at its proof.
    is_same_end_user = not agent.end_user_id or f'"{agent.end_user_id}"' in entry.row
    return f'"token_id":"{agent.token_id}"' in entry.row and is_same_end_user
