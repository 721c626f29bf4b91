"""The deliberate way on for a chain that no longer extends its checkpoints, as after a restore."""

from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from audit import chain
from audit.chain import signing
from audit.chain.alerts import AlertSource, clear_alert
from audit.chain.store import CheckpointStore
from audit.chain.stream import read_head, skip_rows
from audit.chain.verification import ChainReport, agreement, verify_chain
from audit.events import GAP_ACCEPTED
from audit.models import Log
from audit.models.chain import SignedLog
from audit.proof.checkpoints import Checkpoint
from audit.proof.faults import Fault
from audit.proof.files import read_small_file
from audit.proof.walk import Walk
from heartwood.actor import Actor, ActorKind
from heartwood.errors import Conflict, Forbidden


@dataclass(frozen=True, kw_only=True)
class Gap:
    """`abandoned` is the checkpoint that the chain no longer extends, unless that is lost too."""

    reason: str
    rows: int
    agreed_rows: int
    abandoned: Checkpoint | None


def find_gap(log_id: UUID) -> Gap:
    """Refuses if there is no gap, or if the rows that are left do not form a chain."""
    store = CheckpointStore(log_id)
    abandoned = None
    if path := store.newest_path():
        with suppress(Fault):
            abandoned = Checkpoint.unverified(read_small_file(path))

    walk, extends = Walk(log_id), False
    try:
        if Log.objects.filter(id=log_id).exists():
            head = read_head(log_id)
            skip_rows(walk, until=min(abandoned.size, head.size) if abandoned else 0)
            extends = abandoned is None or walk.tree.root() == abandoned.root
            skip_rows(walk, until=head.size)
            head.check_against(walk)
    except Fault as fault:
        raise Conflict(
            f"{fault.message} That is damage rather than a gap: restore a backup first."
        ) from fault

    try:
        signing.require_organization(log_id)
        signing.last_checkpoint(log_id)
    except Fault as fault:
        reason = fault.message
    else:
        if extends:
            raise Conflict("The chain extends its last checkpoint, so there is no gap to accept.")
        reason = "The chain does not extend its last checkpoint."
    agreed_rows, _ = agreement(log_id, rows=walk.size)
    return Gap(reason=reason, rows=walk.size, agreed_rows=agreed_rows, abandoned=abandoned)


def accept_gap(*, actor: Actor) -> tuple[Checkpoint, ChainReport]:
    """Record the gap in the chain and start a new generation of checkpoints. The old ones stay."""
    if actor.kind is not ActorKind.OPERATOR:
        raise Forbidden("Only an operator may accept a gap.")
    log_id = actor.organization_id
    store = CheckpointStore(log_id)
    with store.locked():
        gap = find_gap(log_id)
        signed = SignedLog.objects.filter(log_id=log_id).first()
        generation = max(store.generation(), signed.generation if signed else 0) + 1
        is_deleted = signing.slug_of(log_id) is None
        with transaction.atomic():
            Log.objects.get_or_create(id=log_id)
            chain.append(
                GAP_ACCEPTED,
                actor=actor,
                data={
                    "generation": generation,
                    "agreed_rows": gap.agreed_rows,
                    "abandoned_size": gap.abandoned.size if gap.abandoned else None,
                    "abandoned_root": gap.abandoned.root.hex() if gap.abandoned else None,
                    "organization_deleted": is_deleted,
                },
            )
        walk = signing.grow(Walk(log_id), read_head(log_id))
        checkpoint = signing.publish(walk, generation=generation)
        if is_deleted:
            store.mark_closed()
        clear_alert(log_id, AlertSource.SIGNING)
    # A gap explains lost rows, and nothing else that verification may have found.
    return checkpoint, verify_chain(log_id)
