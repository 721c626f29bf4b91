"""The Merkle tree of RFC 6962, section 2.1.

A proof is the hashes of certain spans of leaves. The `*_path` functions say which spans, so that
whoever stores the tree can fetch them all at once, and checking needs no storage.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

HASH_BYTES = 32


class Span(NamedTuple):
    """The leaves from `start` up to, but not including, `end`."""

    start: int
    end: int

    @property
    def width(self) -> int:
        return self.end - self.start

    def halves(self) -> tuple["Span", "Span"]:
        """The left one is the largest power of two that leaves something for the right."""
        middle = self.start + (1 << (self.width - 1).bit_length() - 1)
        return Span(self.start, middle), Span(middle, self.end)

    def peaks(self) -> list["Span"]:
        """The complete subtrees that make it up, from the left. Appending never changes one."""
        peaks, start = [], self.start
        while start < self.end:
            end = start + (1 << (self.end - start).bit_length() - 1)
            peaks.append(Span(start, end))
            start = end
        return peaks


def node_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()


def join_peaks(peaks: Sequence[bytes]) -> bytes:
    if not peaks:
        return hashlib.sha256().digest()
    root = peaks[-1]
    for peak in reversed(peaks[:-1]):
        root = node_hash(peak, root)
    return root


class Frontier:
    """A growing tree, of which only the peaks are kept: at most one hash for each bit of `size`."""

    def __init__(self, size: int = 0, peaks: Sequence[bytes] = ()) -> None:
        self.size = size
        self._peaks = list(peaks)

    def add(self, leaf: bytes) -> list[bytes]:
        """Return the subtrees that this leaf completes. The nth of them has 2**n leaves."""
        completed = [leaf]
        carries = self.size
        while carries & 1:
            completed.append(node_hash(self._peaks.pop(), completed[-1]))
            carries >>= 1
        self._peaks.append(completed[-1])
        self.size += 1
        return completed

    def root(self) -> bytes:
        return join_peaks(self._peaks)


def inclusion_path(index: int, size: int) -> list[Span]:
    """The siblings on the way from a leaf up to the root."""
    siblings, span = [], Span(0, size)
    while span.width > 1:
        left, right = span.halves()
        span, sibling = (left, right) if index < left.end else (right, left)
        siblings.append(sibling)
    return siblings[::-1]


def consistency_path(old_size: int, new_size: int) -> list[Span]:
    """The old tree's last peak, unless that is its root, and then that peak's siblings."""
    path, span = [], Span(0, new_size)
    while span.end > old_size:
        left, right = span.halves()
        span, sibling = (left, right) if old_size <= left.end else (right, left)
        path.append(sibling)
    if span.start > 0:
        path.append(span)
    return path[::-1]


def proves_inclusion(
    proof: Sequence[bytes], *, leaf: bytes, index: int, size: int, root: bytes
) -> bool:
    if not 0 <= index < size:
        return False
    path = inclusion_path(index, size)
    if not _fits(proof, path):
        return False
    node = leaf
    for span, sibling in zip(path, proof, strict=True):
        node = node_hash(sibling, node) if span.start < index else node_hash(node, sibling)
    return node == root


def proves_consistency(
    proof: Sequence[bytes], *, old_size: int, old_root: bytes, new_size: int, new_root: bytes
) -> bool:
    """Whether the old tree's leaves are the first leaves of the new one."""
    if not 0 < old_size <= new_size:
        return False
    path = consistency_path(old_size, new_size)
    if not _fits(proof, path):
        return False
    old = new = old_root
    for span, digest in zip(path, proof, strict=True):
        if span.end == old_size:
            old = new = digest
        elif span.end < old_size:
            old, new = node_hash(digest, old), node_hash(digest, new)
        else:
            new = node_hash(new, digest)
    return (old, new) == (old_root, new_root)


def _fits(proof: Sequence[bytes], path: Sequence[Span]) -> bool:
    return len(proof) == len(path) and all(len(digest) == HASH_BYTES for digest in proof)
