"""A signed size and root hash, in the C2SP format https://c2sp.org/tlog-checkpoint."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from uuid import UUID

from audit.proof.faults import Fault
from audit.proof.files import read_small_file
from audit.proof.merkle import HASH_BYTES
from audit.proof.signed_notes import SigningKey, VerifierKey, from_base64, split_note, to_base64

TEXT = re.compile(
    r"\S+/(?P<log>[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})/(?P<generation>[1-9][0-9]{0,8})\n"
    r"(?P<size>[1-9][0-9]{0,17})\n"
    r"(?P<root>\S+)\n"
)


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    """Commits to the first `size` rows of one organization's chain. `note` is its signed form.

    `generation` is part of the origin line, and goes up when an operator accepts a gap. So one
    origin never has two checkpoints that contradict each other.
    """

    log_id: UUID
    generation: int
    size: int
    root: bytes
    note: str

    @classmethod
    def sign(
        cls, key: SigningKey, *, log_id: UUID, generation: int, size: int, root: bytes
    ) -> Self:
        note = key.sign(f"{key.name}/{log_id}/{generation}\n{size}\n{to_base64(root)}\n")
        return cls(log_id=log_id, generation=generation, size=size, root=root, note=note)

    @classmethod
    def open(cls, note: str, key: VerifierKey, *, called: str = "The checkpoint") -> Self:
        key.open(note, called=called)
        return cls.unverified(note, called=called)

    @classmethod
    def read(cls, path: Path, key: VerifierKey, *, called: str = "The checkpoint") -> Self:
        return cls.open(read_small_file(path), key, called=called)

    @classmethod
    def unverified(cls, note: str, *, called: str = "The checkpoint") -> Self:
        """What the note claims, whoever signed it."""
        text, _ = split_note(note, called=called)
        match = TEXT.fullmatch(text)
        if not match or len(root := from_base64(match["root"]) or b"") != HASH_BYTES:
            raise Fault(f"{called} is not a checkpoint of a Heartwood chain.")
        return cls(
            log_id=UUID(match["log"]),
            generation=int(match["generation"]),
            size=int(match["size"]),
            root=root,
            note=note,
        )
