"""Proves single rows against the newest checkpoint, without reading the rest of the chain."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from audit.chain import signing, tree
from audit.chain.hashed_rows import HashedRow, hashed_rows
from audit.chain.undecodable import replacing_bad_text
from audit.models import Entry, Log
from audit.proof import merkle
from audit.proof.checkpoints import Checkpoint
from audit.proof.faults import Fault
from audit.proof.receipts import Receipt
from audit.proof.rows import NO_PREVIOUS_ROW, row_hash
from heartwood.errors import Unavailable


class Standing(StrEnum):
    SIGNED = "signed"
    # Intact and linked to its neighbours, but newer than the newest checkpoint.
    UNSIGNED = "unsigned"
    BROKEN = "broken"

    @property
    def verifies(self) -> bool:
        return self is not Standing.BROKEN


def standing_of(rows: Sequence[HashedRow]) -> dict[int, Standing]:
    """Check some rows of one chain, such as a page of them, and answer by `seq`."""
    if not rows:
        return {}
    standings = dict.fromkeys((row.seq for row in rows), Standing.BROKEN)
    try:
        checkpoint = signing.last_checkpoint(rows[0].log_id)
    except (Fault, OSError):
        return standings

    intact = [row for row in rows if row.is_intact]
    signed_rows = checkpoint.size if checkpoint else 0
    if checkpoint:
        covered = {row.seq: row.text for row in intact if row.seq < signed_rows}
        standings |= dict.fromkeys(_proofs(covered, checkpoint), Standing.SIGNED)
    newer = [row for row in intact if row.seq >= signed_rows]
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
    if (proof := _proofs({entry.seq: entry.row}, checkpoint).get(entry.seq)) is None:
        raise no_proof
    return Receipt(seq=entry.seq, row=entry.row, proof=proof, checkpoint=checkpoint.note)


def _proofs(texts: Mapping[int, str], checkpoint: Checkpoint) -> dict[int, list[bytes]]:
    """The inclusion proofs that hold."""
    paths = {seq: merkle.inclusion_path(seq, checkpoint.size) for seq in texts}
    spans = {span for path in paths.values() for span in path}
    with replacing_bad_text():
        hashes = tree.StoredHashes(checkpoint.log_id, spans)
    proofs = {}
    for seq, path in paths.items():
        proof, leaf = hashes.of(path), row_hash(texts[seq].encode())
        if merkle.proves_inclusion(
            proof, leaf=leaf, index=seq, size=checkpoint.size, root=checkpoint.root
        ):
            proofs[seq] = proof
    return proofs


def _linked(rows: Sequence[HashedRow]) -> list[int]:
    """Those that name the row before them, and are named by the next row or the chain's head."""
    if not rows:
        return []
    # Read first, so that each row is either the head or has a successor below.
    log = Log.objects.filter(id=rows[0].log_id).first()
    if log is None:
        return []
    beside = log.entries.filter(seq__in={row.seq + step for row in rows for step in (-1, 1)})
    neighbours = [each for each in hashed_rows(log.id, beside) if each.is_intact]
    hashes = {-1: NO_PREVIOUS_ROW} | {each.seq: each.hash for each in neighbours}
    vouched = {each.seq - 1: each.fields["prev"] for each in neighbours}
    vouched[log.size - 1] = log.last_hash
    return [
        row.seq
        for row in rows
        if row.fields["prev"] == hashes.get(row.seq - 1) and row.hash == vouched.get(row.seq)
    ]
