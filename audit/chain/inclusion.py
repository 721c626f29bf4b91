"""Proves single rows against the newest checkpoint, without reading the rest of the chain."""

from collections.abc import Sequence
from enum import StrEnum

from audit.chain import signing, tree
from audit.models import Entry, Log
from audit.proof import merkle
from audit.proof.checkpoints import Checkpoint
from audit.proof.faults import Fault
from audit.proof.receipts import Receipt
from audit.proof.rows import NO_PREVIOUS_ROW, row_hash
from audit.proof.walk import parse_row
from heartwood.errors import Unavailable


class Standing(StrEnum):
    SIGNED = "signed"
    # Intact and linked to its neighbours, but newer than the newest checkpoint.
    UNSIGNED = "unsigned"
    BROKEN = "broken"

    @property
    def verifies(self) -> bool:
        return self is not Standing.BROKEN


def standing_of(entries: Sequence[Entry]) -> dict[int, Standing]:
    """Check some rows of one chain, such as a page of them, and answer by `seq`."""
    if not entries:
        return {}
    log_id = entries[0].log_id
    standings = dict.fromkeys((entry.seq for entry in entries), Standing.BROKEN)
    try:
        checkpoint = signing.last_checkpoint(log_id)
    except Fault:
        return standings

    intact = [entry for entry in entries if _is_intact(entry)]
    signed_rows = checkpoint.size if checkpoint else 0
    if checkpoint:
        covered = [entry for entry in intact if entry.seq < signed_rows]
        standings |= dict.fromkeys(_proofs(covered, checkpoint), Standing.SIGNED)
    newer = [entry for entry in intact if entry.seq >= signed_rows]
    return standings | dict.fromkeys(_linked(newer), Standing.UNSIGNED)


def receipt_for(entry: Entry) -> Receipt:
    """Signs a checkpoint first if none covers the row yet. Call this outside a transaction."""
    no_proof = Unavailable("The chain cannot prove this row. Ask an admin to verify the chain.")
    try:
        checkpoint = signing.last_checkpoint(entry.log_id)
        if checkpoint is None or checkpoint.size <= entry.seq:
            checkpoint = signing.sign_checkpoint(entry.log_id)
    except (Fault, signing.SigningRefused) as error:
        raise no_proof from error
    except OSError as error:
        raise Unavailable("The server cannot use its checkpoint folder.") from error
    if (proof := _proofs([entry], checkpoint).get(entry.seq)) is None:
        raise no_proof
    return Receipt(seq=entry.seq, row=entry.row, proof=proof, checkpoint=checkpoint.note)


def _proofs(entries: Sequence[Entry], checkpoint: Checkpoint) -> dict[int, list[bytes]]:
    """The inclusion proofs that hold."""
    paths = [merkle.inclusion_path(entry.seq, checkpoint.size) for entry in entries]
    hashes = tree.StoredHashes(checkpoint.log_id, {span for path in paths for span in path})
    proofs = {}
    for entry, path in zip(entries, paths, strict=True):
        proof, leaf = hashes.of(path), row_hash(entry.row.encode())
        if merkle.proves_inclusion(
            proof, leaf=leaf, index=entry.seq, size=checkpoint.size, root=checkpoint.root
        ):
            proofs[entry.seq] = proof
    return proofs


def _is_intact(entry: Entry) -> bool:
    raw = entry.row.encode()
    try:
        fields = parse_row(raw, entry.seq)
    except Fault:
        return False
    hashed = (row_hash(raw).hex(), fields["seq"], fields["event"], fields.get("ref"))
    return hashed == (entry.hash, entry.seq, entry.event, entry.ref and str(entry.ref))


def _linked(entries: Sequence[Entry]) -> list[int]:
    """Those that name the row before them, and are named by the next row or the chain's head."""
    if not entries:
        return []
    # Read first, so that each row is either the head or has a successor below.
    log = Log.objects.filter(id=entries[0].log_id).first()
    if log is None:
        return []
    seqs = {entry.seq + step for entry in entries for step in (-1, 1)}
    neighbours = {each.seq: each for each in log.entries.filter(seq__in=seqs) if _is_intact(each)}
    hashes = {-1: NO_PREVIOUS_ROW} | {seq: each.hash for seq, each in neighbours.items()}
    vouched = {seq - 1: each.content["prev"] for seq, each in neighbours.items()}
    vouched[log.size - 1] = log.last_hash
    return [
        entry.seq
        for entry in entries
        if entry.content["prev"] == hashes.get(entry.seq - 1)
        and entry.hash == vouched.get(entry.seq)
    ]
