"""Verifies an export, trusting nothing but the key and the older checkpoint that it is given."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from audit.proof.checkpoints import Checkpoint
from audit.proof.faults import Fault
from audit.proof.files import open_regular_file
from audit.proof.signed_notes import VerifierKey
from audit.proof.walk import GAP_EVENT, Walk

ENTRIES_FILE = "entries.jsonl"
CHECKPOINT_FILE = "checkpoint"
MAX_ROW_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True)
class VerifiedExport:
    """`gaps` holds the rows in which an operator accepted that earlier rows were lost."""

    checkpoint: Checkpoint
    last_time: str
    gaps: list[int]


def verify_export(
    folder: Path, key: VerifierKey, *, older: Checkpoint | None = None
) -> VerifiedExport:
    if not folder.is_dir():
        raise Fault(f"{folder} is not a folder. If the export is a zip file, unpack it first.")
    checkpoint = Checkpoint.read(folder / CHECKPOINT_FILE, key)
    if older and older.log_id != checkpoint.log_id:
        raise Fault("The older checkpoint is of another organization's chain.")

    walk = Walk(checkpoint.log_id)
    root_when_older, last_time, gaps = None, "", []
    for line in _lines(folder / ENTRIES_FILE):
        if walk.size == checkpoint.size:
            raise Fault.in_row(walk.size, "comes after the last row that the checkpoint covers")
        row = walk.step(line)
        last_time = row.fields["time"]
        if row.fields["event"] == GAP_EVENT:
            gaps.append(row.seq)
        if older and walk.size == older.size:
            root_when_older = walk.tree.root()

    if walk.size < checkpoint.size:
        raise Fault.in_row(
            walk.size, f"is missing: the export is cut off, as {checkpoint.size} rows were signed"
        )
    if walk.tree.root() != checkpoint.root:
        raise Fault("The rows do not have the signed root hash: they were changed after signing.")
    if older and root_when_older != older.root:
        raise _contradiction(checkpoint, older, gaps)
    return VerifiedExport(checkpoint, last_time, gaps)


def _lines(path: Path) -> Iterator[bytes]:
    with open_regular_file(path) as file:
        for seq, line in enumerate(iter(lambda: file.readline(MAX_ROW_BYTES + 1), b"")):
            if line.endswith(b"\n"):
                yield line[:-1]
            elif len(line) > MAX_ROW_BYTES:
                raise Fault.in_row(seq, f"is too large: over {MAX_ROW_BYTES:,} bytes")
            else:
                raise Fault.in_row(seq, "is cut off: its line has no end")


def _contradiction(checkpoint: Checkpoint, older: Checkpoint, gaps: list[int]) -> Fault:
    if checkpoint.size < older.size:
        problem = f"has {checkpoint.size} rows, but the older checkpoint covers {older.size}"
    else:
        problem = f"does not begin with the {older.size} rows that the older checkpoint covers"
    if gaps and checkpoint.generation > older.generation:
        return Fault(f"The export {problem}. An operator accepted a gap in row {gaps[-1]}.")
    return Fault(f"The export {problem}.")
