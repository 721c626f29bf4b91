"""The one way that a row gets into a chain."""

import secrets
from collections.abc import Mapping
from uuid import UUID

from django.db import IntegrityError, connection
from django.db.transaction import TransactionManagementError
from django.utils import timezone

from audit.events import Event
from audit.models import Entry, Log
from audit.proof import rows
from audit.proof.rows import Value
from heartwood import sql
from heartwood.actor import Actor


def start_log(organization_id: UUID) -> None:
    Log.objects.create(id=organization_id)


def append(
    event: Event, *, actor: Actor, data: Mapping[str, Value], ref: UUID | None = None
) -> Entry:
    """Add a row to the chain of the actor's organization, inside the action's own transaction.

    `data` holds identifiers, numbers and digests, and never a user's words: the row is kept for
    ever. This locks the chain until the commit, so make it the transaction's last step.
    """
    if not connection.in_atomic_block:
        raise TransactionManagementError("A chain row belongs in its action's transaction.")

    # Updating the head first is what queues concurrent writers, on both databases.
    log_id = actor.organization_id.hex
    head = sql.run(
        "UPDATE audit_log SET size = size + 1 WHERE id = %s RETURNING size, last_hash", [log_id]
    )
    if not head:
        raise IntegrityError("The organization's chain has no head.")
    ((size, previous_hash),) = head

    time = timezone.now()
    row = rows.encode(
        {
            "log": str(actor.organization_id),
            "seq": size - 1,
            "prev": previous_hash,
            "event": event.name,
            "time": time.isoformat(timespec="microseconds").replace("+00:00", "Z"),
            "actor": _identify(actor),
            "ref": str(ref) if ref else None,
            "data": data,
            # Stops anyone who sees only a row's hash, as in a proof, from guessing the row.
            "nonce": secrets.token_hex(16),
        }
    )
    digest = rows.row_hash(row.encode()).hex()
    sql.run("UPDATE audit_log SET last_hash = %s WHERE id = %s", [digest, log_id])
    entry = Entry(
        log_id=actor.organization_id,
        seq=size - 1,
        event=event.name,
        time=time,
        user_id=actor.user_id,
        ref=ref,
        hash=digest,
        row=row,
    )
    sql.insert(entry)
    return entry


def _identify(actor: Actor) -> dict[str, Value]:
    return {
        "kind": actor.kind.value,
        "user_id": str(actor.user_id) if actor.user_id else None,
        "token_id": str(actor.token_id) if actor.token_id else None,
        "agent": actor.agent_name or None,
    }
