"""The checkpoint folder: the evidence that is kept outside the database.

<organization ID>/organization              its slug, to name it by if it is deleted
<organization ID>/<generation>/checkpoint   the newest checkpoint
<organization ID>/<generation>/history      every checkpoint, one JSON object a line
alerts/<organization ID>.<source>           why signing or verification last failed
"""

import fcntl
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from audit.proof.checkpoints import Checkpoint
from audit.proof.faults import Fault
from audit.proof.signed_notes import VerifierKey
from heartwood.datadir import sync_directory


def stored_log_ids() -> set[UUID]:
    found = set()
    for checkpoint in settings.CHECKPOINT_DIR.glob("*/*/checkpoint"):
        with suppress(ValueError):
            found.add(UUID(checkpoint.parent.parent.name))
    return found


class CheckpointStore:
    """One organization's part of the folder."""

    def __init__(self, log_id: UUID, root: Path | None = None) -> None:
        self.log_id = log_id
        self.folder = (root or settings.CHECKPOINT_DIR) / str(log_id)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Servers that share the folder sign one at a time."""
        make_folder(self.folder)
        with (self.folder / "lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def generation(self) -> int:
        """The newest generation that has a checkpoint, or 0."""
        names = [path.parent.name for path in self.folder.glob("*/checkpoint")]
        return max((int(name) for name in names if name.isdecimal()), default=0)

    def newest_path(self) -> Path | None:
        generation = self.generation()
        return self.folder / str(generation) / "checkpoint" if generation else None

    def newest(self, key: VerifierKey) -> Checkpoint | None:
        if not (path := self.newest_path()):
            return None
        checkpoint = Checkpoint.read(path, key, called="The last checkpoint")
        if checkpoint.log_id != self.log_id:
            raise Fault("The last checkpoint is of another organization's chain.")
        return checkpoint

    def signed_at(self) -> datetime | None:
        path = self.newest_path()
        return datetime.fromtimestamp(path.stat().st_mtime, UTC) if path else None

    def history(self, key: VerifierKey) -> Iterator[Checkpoint]:
        """This generation's checkpoints, oldest first, skipping any that a crash cut short."""
        path = self.folder / str(self.generation()) / "history"
        with suppress(FileNotFoundError), path.open("rb") as lines:
            for line in lines:
                with suppress(Fault, ValueError, LookupError, TypeError):
                    yield Checkpoint.open(json.loads(line)["checkpoint"], key)

    def add(self, checkpoint: Checkpoint, *, slug: str) -> None:
        folder = self.folder / str(checkpoint.generation)
        if slug != self.slug():
            replace_file(self.folder / "organization", slug)
        replace_file(folder / "checkpoint", checkpoint.note)
        line = json.dumps({"time": timezone.now().isoformat(), "checkpoint": checkpoint.note})
        with (folder / "history").open("a") as history:
            history.write(line + "\n")

    def slug(self) -> str:
        try:
            return (self.folder / "organization").read_text(errors="replace").strip()
        except FileNotFoundError:
            return ""

    def mark_closed(self) -> None:
        """Record that an operator accepted the loss of the organization itself."""
        replace_file(self._closed_marker(), "")

    def is_closed(self) -> bool:
        return self._closed_marker().exists()

    def _closed_marker(self) -> Path:
        return self.folder / str(self.generation()) / "closed"


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        sync_directory(path.parent)


def replace_file(path: Path, text: str) -> None:
    """Readers see the old content or the new, even after a power cut."""
    make_folder(path.parent)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".new-")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_directory(path.parent)
