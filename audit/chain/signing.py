"""Signs checkpoints, but never one that contradicts the last."""

import secrets
from uuid import UUID

from django.conf import settings

from audit.chain import tree
from audit.chain.alerts import AlertSource, clear_alert, raise_alert
from audit.chain.store import CheckpointStore, stored_log_ids
from audit.chain.stream import Head, read_head, read_rows, skip_rows
from audit.chain.undecodable import with_bad_text_as_fault
from audit.models import Entry, Log
from audit.models.chain import SignedLog
from audit.proof import merkle
from audit.proof.checkpoints import Checkpoint
from audit.proof.faults import Fault
from audit.proof.merkle import Frontier, Span
from audit.proof.rows import row_hash
from audit.proof.signed_notes import SigningKey
from audit.proof.walk import Walk
from heartwood.datadir import read_or_create_key
from heartwood.errors import Conflict, Unavailable
from heartwood.models import Organization

KEY_FILE = "audit.key"


class SigningRefused(Conflict):
    """The chain is not what was signed before. An alert stands until that is put right."""


def signing_key() -> SigningKey:
    """The installation's key, which is made on first use."""
    text = read_or_create_key(
        settings.KEY_DIR / KEY_FILE,
        lambda: SigningKey.generate(f"heartwood-{secrets.token_hex(6)}").reveal(),
    )
    try:
        return SigningKey.parse(text)
    except Fault:
        raise Unavailable(
            f"The key file {KEY_FILE} is damaged. Restore it from a backup."
        ) from None


def all_log_ids() -> list[UUID]:
    """Every chain of which there is a trace, so that deleting an organization cannot hide it."""
    return sorted(
        stored_log_ids()
        | set(Log.objects.values_list("id", flat=True))
        | set(Organization.objects.values_list("id", flat=True))
    )


def slug_of(log_id: UUID) -> str | None:
    return Organization.objects.filter(id=log_id).values_list("slug", flat=True).first()


def last_checkpoint(log_id: UUID) -> Checkpoint | None:
    """Read this before the rows: it then never covers more than they hold."""
    signed = SignedLog.objects.filter(log_id=log_id).first()
    checkpoint = CheckpointStore(log_id).newest(signing_key().verifier)
    if signed and (checkpoint is None or checkpoint.generation < signed.generation):
        raise Fault(
            "The chain's checkpoints are missing from the checkpoint folder. "
            "Restore the folder, and give every server and worker the same one."
        )
    return checkpoint


def require_organization(log_id: UUID) -> None:
    if slug_of(log_id) is None and not CheckpointStore(log_id).is_closed():
        raise Fault("The organization was deleted from the database.")


def require_no_truncation(head: Head, checkpoint: Checkpoint) -> None:
    if head.size < checkpoint.size:
        raise Fault.in_row(
            head.size,
            f"is missing: {checkpoint.size} rows were signed, so the chain's tail was cut off",
        )


def sign_checkpoint(log_id: UUID, *, rebuild: bool = False) -> Checkpoint:
    """Return a checkpoint over every row, reading only the rows since the last one.

    `rebuild` reads them all instead, and stores the tree anew. Call this outside a transaction.
    """
    with CheckpointStore(log_id).locked():
        try:
            checkpoint = with_bad_text_as_fault(lambda: _extend(log_id, rebuild=rebuild))
        except Fault as fault:
            raise_alert(log_id, AlertSource.SIGNING, fault.message)
            raise SigningRefused(f"No checkpoint was signed. {fault.message}") from fault
        except Unavailable as damaged_key:
            raise_alert(log_id, AlertSource.SIGNING, damaged_key.message)
            raise
        clear_alert(log_id, AlertSource.SIGNING)
    return checkpoint


def _extend(log_id: UUID, *, rebuild: bool) -> Checkpoint:
    require_organization(log_id)
    last = last_checkpoint(log_id)
    head = read_head(log_id)
    if last is None:
        return publish(grow(Walk(log_id), head), generation=1)

    require_no_truncation(head, last)
    if rebuild:
        _require_same_rows(last)
    walk = grow(Walk(log_id) if rebuild else _resume(last), head)
    if walk.size == last.size:
        return last
    if not merkle.proves_consistency(
        tree.hashes_of(log_id, merkle.consistency_path(last.size, walk.size)),
        old_size=last.size,
        old_root=last.root,
        new_size=walk.size,
        new_root=walk.tree.root(),
    ):
        raise tree.DamagedTree
    return publish(walk, generation=last.generation)


def grow(walk: Walk, head: Head) -> Walk:
    """Check the rows up to the head, and add them to the stored tree."""
    for rows in read_rows(walk, until=head.size):
        tree.store(walk.log_id, rows)
    head.check_against(walk)
    return walk


def publish(walk: Walk, *, generation: int) -> Checkpoint:
    """Sign what the walk has seen. The caller holds the store's lock."""
    log_id, store = walk.log_id, CheckpointStore(walk.log_id)
    checkpoint = Checkpoint.sign(
        signing_key(), log_id=log_id, generation=generation, size=walk.size, root=walk.tree.root()
    )
    store.add(checkpoint, slug=slug_of(log_id) or store.slug())
    if not SignedLog.objects.filter(log_id=log_id, generation=generation).exists():
        SignedLog.objects.update_or_create(log_id=log_id, defaults={"generation": generation})
    return checkpoint


def _resume(last: Checkpoint) -> Walk:
    """Start a walk where the checkpoint ends.

    The stored tree could outlive the rows under it, so the last signed row is hashed afresh.
    Through its `prev`, that one hash stands for every row before it.
    """
    seq = last.size - 1
    row = Entry.objects.filter(log_id=last.log_id, seq=seq).values_list("row", flat=True).first()
    if row is None:
        raise Fault(f"Row {seq} was signed, but is missing: the chain was cut.", seq=seq)
    leaf = row_hash(row.encode() if isinstance(row, str) else row)
    frontier = Frontier(seq, tree.hashes_of(last.log_id, Span(0, seq).peaks()))
    frontier.add(leaf)
    if frontier.root() != last.root:
        raise Fault(
            f"The first {last.size} rows are no longer those that the last checkpoint covers. "
            "Verifying the chain finds the first that differs."
        )
    return Walk(last.log_id, frontier, leaf.hex())


def _require_same_rows(last: Checkpoint) -> None:
    """Checked before a rebuild, which would otherwise store a rewritten chain's tree."""
    walk = Walk(last.log_id)
    skip_rows(walk, until=last.size)
    if walk.tree.root() != last.root:
        raise Fault(f"The first {last.size} rows are not those that the last checkpoint covers.")
