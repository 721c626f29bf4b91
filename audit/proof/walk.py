"""Checks a chain row by row, in constant memory."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID

from audit.proof.faults import Fault
from audit.proof.merkle import Frontier
from audit.proof.rows import NO_PREVIOUS_ROW, row_hash

GAP_EVENT = "chain.gap_accepted"
REQUIRED_FIELDS = {"log": str, "seq": int, "prev": str, "event": str, "time": str}

_decode_json = json.JSONDecoder().decode


class Row(NamedTuple):
    """A row that was found in its place. `subtrees` is what `Frontier.add` returned for it."""

    seq: int
    raw: bytes
    fields: dict[str, Any]
    subtrees: Sequence[bytes]


def parse_row(raw: bytes, seq: int) -> dict[str, Any]:
    try:
        fields = _decode_json(raw.decode())
    except (ValueError, RecursionError):
        raise Fault.in_row(seq, "is not valid JSON") from None
    if not isinstance(fields, dict):
        raise Fault.in_row(seq, "is not a JSON object")
    for name, expected_type in REQUIRED_FIELDS.items():
        if type(fields.get(name)) is not expected_type:
            raise Fault.in_row(seq, f"has no valid {name}")
    return fields


class Walk:
    """Follows the links from row to row, and grows the Merkle tree on the way."""

    def __init__(
        self, log_id: UUID, tree: Frontier | None = None, last_hash: str = NO_PREVIOUS_ROW
    ) -> None:
        self.log_id = log_id
        self.tree = tree or Frontier()
        self.last_hash = last_hash
        self._log = str(log_id)

    @property
    def size(self) -> int:
        return self.tree.size

    def step(self, raw: bytes) -> Row:
        seq = self.tree.size
        fields = parse_row(raw, seq)
        if fields["log"] != self._log:
            raise Fault.in_row(seq, "belongs to another organization's chain")
        if fields["seq"] != seq:
            raise Fault.in_row(
                seq,
                f"is not in its place, which holds row {str(fields['seq'])[:20]}: "
                "rows were removed, inserted or reordered",
            )
        if fields["prev"] != self.last_hash:
            if seq == 0:
                raise Fault.in_row(0, "names a row before it, though it is the first")
            raise Fault.in_row(
                seq - 1, f"does not have the hash that row {seq} gives for it: one was changed"
            )
        leaf = row_hash(raw)
        self.last_hash = leaf.hex()
        return Row(seq, raw, fields, self.tree.add(leaf))
