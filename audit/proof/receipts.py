"""One row with the proof that a signed chain holds it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from audit.proof.checkpoints import Checkpoint
from audit.proof.exports import MAX_ROW_BYTES
from audit.proof.faults import Fault
from audit.proof.files import read_small_file
from audit.proof.merkle import proves_inclusion
from audit.proof.rows import row_hash
from audit.proof.signed_notes import VerifierKey, from_base64, to_base64
from audit.proof.walk import parse_row

FIELDS = {"seq": int, "row": str, "proof": list, "checkpoint": str}


@dataclass(frozen=True, kw_only=True)
class Receipt:
    seq: int
    row: str
    proof: list[bytes]
    checkpoint: str

    def as_json(self) -> dict[str, Any]:
        return {
            "seq": self.seq,
            "row": self.row,
            "proof": [to_base64(digest) for digest in self.proof],
            "checkpoint": self.checkpoint,
        }

    @classmethod
    def from_json(cls, given: object) -> Self:
        if not isinstance(given, dict):
            raise Fault("The receipt is not a JSON object.")
        for name, expected_type in FIELDS.items():
            if type(given.get(name)) is not expected_type:
                raise Fault(f"The receipt has no valid {name}.")
        proof = [from_base64(each) if isinstance(each, str) else None for each in given["proof"]]
        if not all(proof):
            raise Fault("The receipt's proof is not a list of hashes in base64.")
        return cls(
            seq=given["seq"],
            row=given["row"],
            proof=[digest for digest in proof if digest],
            checkpoint=given["checkpoint"],
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.from_json(json.loads(read_small_file(path, limit=MAX_ROW_BYTES)))
        except (ValueError, RecursionError):
            raise Fault(f"{path} is not valid JSON.") from None

    def verify(self, key: VerifierKey) -> dict[str, Any]:
        """Return the fields of the row, which the holder of the key has vouched for."""
        checkpoint = Checkpoint.open(self.checkpoint, key, called="The receipt's checkpoint")
        raw = self.row.encode(errors="surrogatepass")
        if not proves_inclusion(
            self.proof,
            leaf=row_hash(raw),
            index=self.seq,
            size=checkpoint.size,
            root=checkpoint.root,
        ):
            raise Fault("The proof does not lead from the receipt's row to the signed root hash.")
        return parse_row(raw, self.seq)
