"""The stored Merkle tree, from which any proof comes in two queries.

It grows when a checkpoint is signed, so appending a row pays nothing for it. Small subtrees are
recomputed from the rows' own hashes, which leaves one stored hash for every eight rows.
"""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction

from audit.models import Entry
from audit.models.chain import Subtree
from audit.proof.faults import Fault
from audit.proof.merkle import HASH_BYTES, Span, join_peaks, node_hash
from audit.proof.walk import Row
from heartwood.db.batches import batches

LOWEST_STORED_LEVEL = 4
NARROWEST_STORED = 2**LOWEST_STORED_LEVEL


class DamagedTree(Fault):
    def __init__(self) -> None:
        super().__init__(
            "The stored Merkle tree disagrees with the checkpoint. "
            "If the rows are intact, `checkpoint --rebuild` makes it anew."
        )


def completed_by(rows: Iterable[Row]) -> dict[Span, str]:
    """The subtrees worth storing whose last row is among these."""
    return {
        Span(row.seq + 1 - 2**level, row.seq + 1): row.subtrees[level].hex()
        for row in rows
        if len(row.subtrees) > LOWEST_STORED_LEVEL
        for level in range(LOWEST_STORED_LEVEL, len(row.subtrees))
    }


def store(log_id: UUID, rows: Iterable[Row]) -> None:
    # Durable: a signature over rows that a caller then rolled back would look like truncation.
    with transaction.atomic(durable=True):
        Subtree.objects.bulk_create(
            [
                Subtree(log_id=log_id, start=span.start, end=span.end, hash=digest)
                for span, digest in completed_by(rows).items()
            ],
            update_conflicts=True,
            unique_fields=["log", "end", "start"],
            update_fields=["hash"],
        )


def agrees_with(log_id: UUID, rows: list[Row]) -> bool:
    if not (expected := completed_by(rows)):
        return True
    stored = Subtree.objects.filter(log_id=log_id, end__range=(rows[0].seq + 1, rows[-1].seq + 1))
    return expected == {
        Span(start, end): digest
        for start, end, digest in stored.values_list("start", "end", "hash")
    }


class StoredHashes:
    """Fetches all that it takes to hash the given spans. Check the results against a checkpoint."""

    def __init__(self, log_id: UUID, spans: Iterable[Span]) -> None:
        peaks = {peak for span in spans for peak in span.peaks()}
        small = {peak for peak in peaks if peak.width < NARROWEST_STORED}
        self._known: dict[Span, str] = {}
        for ends in batches({peak.end for peak in peaks - small}):
            subtrees = Subtree.objects.filter(log_id=log_id, end__in=ends)
            for start, end, digest in subtrees.values_list("start", "end", "hash"):
                self._known[Span(start, end)] = digest
        for seqs in batches({seq for peak in small for seq in range(*peak)}):
            entries = Entry.objects.filter(log_id=log_id, seq__in=seqs)
            for seq, digest in entries.values_list("seq", "hash"):
                self._known[Span(seq, seq + 1)] = digest

    def of(self, spans: Iterable[Span]) -> list[bytes]:
        return [join_peaks([self._of_peak(peak) for peak in span.peaks()]) for span in spans]

    def _of_peak(self, peak: Span) -> bytes:
        if 1 < peak.width < NARROWEST_STORED:
            return node_hash(*map(self._of_peak, peak.halves()))
        try:
            return bytes.fromhex(self._known[peak])
        except (KeyError, TypeError, ValueError):
            # A lost or garbled hash is one more wrong hash, which fails the caller's check.
            return bytes(HASH_BYTES)


def hashes_of(log_id: UUID, spans: list[Span]) -> list[bytes]:
    return StoredHashes(log_id, spans).of(spans)
