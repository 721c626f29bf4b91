"""The one way that a row gets into a chain."""

import secrets
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from django.db import IntegrityError, connection
from django.db.transaction import TransactionManagementError
from django.utils import timezone

from audit.events import Event
from audit.models import Entry, Log
from audit.proof import rows
from audit.proof.rows import Value
from heartwood.actor import Actor
from heartwood.db import sql


class Happening(NamedTuple):
    event: Event
    actor: Actor
    data: Mapping[str, Value]
    ref: UUID | None


def start_log(organization_id: UUID) -> None:
    Log.objects.create(id=organization_id)


def append(
    event: Event, *, actor: Actor, data: Mapping[str, Value], ref: UUID | None = None
) -> Entry:
    """Add a row to the chain of the actor's organization, inside the action's own transaction.

    `data` holds identifiers, numbers and digests, and never a user's words: the row is kept for
    ever. This locks the chain until the commit, so make it the transaction's last step.
    """
    (entry,) = append_all([Happening(event, actor, data, ref)])
    return entry


def append_all(happenings: Sequence[Happening]) -> list[Entry]:
    """Like `append` for each of one organization's, but holding the lock for less time."""
    if not connection.in_atomic_block:
        raise TransactionManagementError("A chain row belongs in its action's transaction.")
    if not happenings:
        return []
    log_id = happenings[0].actor.organization_id.hex
    if any(each.actor.organization_id.hex != log_id for each in happenings):
        raise ValueError("Rows that are appended together belong to one organization.")

    # Updating the head first is what queues concurrent writers, on both databases.
    head = sql.run(
        "UPDATE audit_log SET size = size + %s WHERE id = %s RETURNING size, last_hash",
        [len(happenings), log_id],
    )
    if not head:
        raise IntegrityError("The organization's chain has no head.")
    ((size, last_hash),) = head

    entries = []
    for seq, happening in enumerate(happenings, start=size - len(happenings)):
        entries.append(_entry(happening, seq, last_hash))
        last_hash = entries[-1].hash
    sql.run("UPDATE audit_log SET last_hash = %s WHERE id = %s", [last_hash, log_id])
    sql.insert(*entries)
    return entries


def _entry(happening: Happening, seq: int, previous_hash: str) -> Entry:
    event, actor, data, ref = happening
    time = timezone.now()
    row = rows.encode(
        {
            "log": str(actor.organization_id),
            "seq": seq,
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
    return Entry(
        log_id=actor.organization_id,
        seq=seq,
        event=event.name,
        time=time,
        user_id=actor.user_id,
        ref=ref,
        hash=rows.row_hash(row.encode()).hex(),
        row=row,
    )


def _identify(actor: Actor) -> dict[str, Value]:
    identity: dict[str, Value] = {
        "kind": actor.kind.value,
        "user_id": str(actor.user_id) if actor.user_id else None,
        "token_id": str(actor.token_id) if actor.token_id else None,
        "agent": actor.agent_name or None,
        **({"end_user_id": str(actor.end_user_id)} if actor.end_user_id else {}),
    }
    if actor.admin_key_id:
        identity |= {"admin_key_id": str(actor.admin_key_id), "admin_key": actor.admin_key_name}
    return identity
