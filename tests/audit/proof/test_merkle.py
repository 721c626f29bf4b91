import hashlib
from functools import cache

import pytest

from audit.proof import merkle
from audit.proof.rows import row_hash

pytestmark = pytest.mark.any_database

LEAVES = [row_hash(b"row %d" % number) for number in range(34)]
PAIRS = [(first, size) for size in range(1, len(LEAVES) + 1) for first in range(size)]


@cache
def tree_hash(start, end):
    """RFC 6962's recursive definition, to compare with."""
    if end - start == 1:
        return LEAVES[start]
    middle = start + max(2**power for power in range(6) if 2**power < end - start)
    return hashlib.sha256(b"\x01" + tree_hash(start, middle) + tree_hash(middle, end)).digest()


def corruptions(proof):
    for position, digest in enumerate(proof):
        yield [*proof[:position], hashlib.sha256(digest).digest(), *proof[position + 1 :]]
        yield proof[:position] + proof[position + 1 :]
    yield [*proof, LEAVES[0]]


def test_a_frontier_has_the_root_of_the_recursive_definition():
    frontier = merkle.Frontier()
    for size, leaf in enumerate(LEAVES, 1):
        for level, digest in enumerate(frontier.add(leaf)):
            assert digest == tree_hash(size - 2**level, size)
        assert frontier.root() == tree_hash(0, size)


def test_every_inclusion_proof_holds_and_no_corruption_of_it_does():
    for index, size in PAIRS:
        proof = [tree_hash(*span) for span in merkle.inclusion_path(index, size)]
        claim = {"leaf": LEAVES[index], "index": index, "size": size, "root": tree_hash(0, size)}

        assert merkle.proves_inclusion(proof, **claim)
        assert not any(merkle.proves_inclusion(bad, **claim) for bad in corruptions(proof))
        for change in [{"index": index + 1}, {"index": index - 1}, {"leaf": LEAVES[index - 1]}]:
            assert not merkle.proves_inclusion(proof, **claim | change)


def test_every_consistency_proof_holds_and_no_corruption_of_it_does():
    for last, size in PAIRS:
        proof = [tree_hash(*span) for span in merkle.consistency_path(last + 1, size)]
        claim = {
            "old_size": last + 1,
            "old_root": tree_hash(0, last + 1),
            "new_size": size,
            "new_root": tree_hash(0, size),
        }

        assert merkle.proves_consistency(proof, **claim)
        assert not any(merkle.proves_consistency(bad, **claim) for bad in corruptions(proof))
        for change in [{"old_root": bytes(32)}, {"new_root": bytes(32)}, {"old_size": size + 1}]:
            assert not merkle.proves_consistency(proof, **claim | change)
