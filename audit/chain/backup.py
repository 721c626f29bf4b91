"""Backs up and restores a SQLite installation: its database, its keys and its checkpoints."""

import hashlib
import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from audit.chain import signing
from audit.chain.store import make_folder, replace_file, stored_log_ids
from audit.proof.checkpoints import Checkpoint
from audit.proof.faults import Fault
from audit.proof.files import read_small_file
from heartwood.datadir import sync_directory
from heartwood.errors import Conflict, Invalid

FORMAT = 1
MANIFEST = "manifest.json"
DATABASE = "heartwood.sqlite3"
KEYS = "keys"
CHECKPOINTS = "checkpoints"
REPLACED_PREFIX = "replaced-"


def take_backup(folder: Path) -> None:
    """Safe while the server runs. The manifest comes last, and marks the backup complete."""
    if not _database_file().stat().st_size:
        raise Invalid(f"There is no installation to back up in {settings.DATA_DIR}.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Conflict(f"{folder} is in use. Give a new or empty folder.")
    signing.signing_key()
    for log_id in signing.all_log_ids():
        # A chain that raises an alert needs its backup all the more.
        with suppress(signing.SigningRefused):
            signing.sign_checkpoint(log_id)

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".new-") as name:
        draft = Path(name)
        for key in _files_in(settings.KEY_DIR, "*"):
            _copy(key, draft / KEYS / key.name)
        # Checkpoints first: one that was newer than the database would look like truncation.
        for log_id in stored_log_ids():
            for path in _files_in(settings.CHECKPOINT_DIR / str(log_id), "**/*"):
                _copy(path, draft / CHECKPOINTS / path.relative_to(settings.CHECKPOINT_DIR))
        (draft / DATABASE).touch(mode=0o600)
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(draft / DATABASE)])
        _sync(draft / DATABASE)
        manifest = {"format": FORMAT, "time": timezone.now().isoformat(), "sha256": _digests(draft)}
        for part in list(draft.iterdir()):
            part.rename(folder / part.name)
    replace_file(folder / MANIFEST, json.dumps(manifest, indent=2) + "\n")


def restore_backup(folder: Path, *, replace: bool) -> Path | None:
    """Return the folder that now holds what was replaced, if anything was.

    Checkpoints that are newer than the backup's stay, as evidence of the rows that were lost.
    """
    database = _database_file()
    _check_backup(folder)
    keys = {settings.KEY_DIR / key.name: key for key in _files_in(folder / KEYS, "*")}
    in_the_way = [
        path
        for path, key in keys.items()
        if path.exists() and path.read_bytes() != key.read_bytes()
    ]
    if database.stat().st_size:
        in_the_way.append(database)
    if in_the_way and not replace:
        raise Conflict(f"{in_the_way[-1]} exists. Add --replace to set it aside and restore.")
    _require_stopped(database)

    # The slow copy comes before any change, so that a full disk leaves everything as it was.
    incoming = database.with_name(f".new-{database.name}")
    try:
        _copy(folder / DATABASE, incoming)
        _restore_checkpoints(folder / CHECKPOINTS)
        journals = [database.with_name(database.name + suffix) for suffix in ("-wal", "-shm")]
        set_aside = _set_aside(in_the_way + [path for path in journals if path.exists()])
        for path, key in keys.items():
            if not path.exists():
                _copy(key, path)
        incoming.replace(database)
    finally:
        incoming.unlink(missing_ok=True)
    sync_directory(database.parent)
    return set_aside


def replaced_installations() -> list[Path]:
    """What earlier restores set aside. Erasure does not reach into these."""
    return sorted(settings.DATA_DIR.glob(f"{REPLACED_PREFIX}*"))


def _database_file() -> Path:
    if connection.vendor != "sqlite":
        raise Invalid("This command is for SQLite. For PostgreSQL, see docs/backup.md.")
    return Path(connection.settings_dict["NAME"])


def _check_backup(folder: Path) -> None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version, expected = manifest["format"], dict(manifest["sha256"])
    except (FileNotFoundError, NotADirectoryError, LookupError, TypeError, ValueError):
        raise Invalid(f"{folder} is not a complete backup: it has no valid {MANIFEST}.") from None
    if version != FORMAT:
        raise Invalid(f"{folder} is a backup of a newer version. Upgrade Heartwood first.")
    actual = _digests(folder)
    for name in [DATABASE, *expected]:
        if name not in actual or actual[name] != expected.get(name):
            raise Invalid(f"The backup is damaged: {name} is missing or has changed.")


def _require_stopped(database: Path) -> None:
    """SQLite leaves WAL mode only when no other connection is open, however idle."""
    connection.close()
    with closing(sqlite3.connect(database, timeout=0)) as probe:
        try:
            probe.execute("PRAGMA journal_mode=DELETE")
        except sqlite3.DatabaseError as error:
            # Any other error means a damaged database, which is what a restore is for.
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise Conflict("The database is in use. Stop every server and worker.") from None


def _restore_checkpoints(source: Path) -> None:
    for generation in sorted(path for path in source.glob("*/*") if path.is_dir()):
        target = settings.CHECKPOINT_DIR / generation.relative_to(source)
        if _signed_rows(generation) > _signed_rows(target):
            for path in _files_in(generation, "*"):
                _copy(path, target / path.name)
            for path in _files_in(generation.parent, "organization"):
                _copy(path, target.parent / path.name)


def _signed_rows(generation: Path) -> int:
    try:
        return Checkpoint.unverified(read_small_file(generation / "checkpoint")).size
    except Fault:
        return 0


def _set_aside(paths: list[Path]) -> Path | None:
    if not paths:
        return None
    prefix = f"{REPLACED_PREFIX}{timezone.now():%Y%m%d-%H%M%S}-"
    folder = Path(tempfile.mkdtemp(dir=settings.DATA_DIR, prefix=prefix))
    for path in paths:
        shutil.move(path, folder)
    return folder


def _files_in(folder: Path, pattern: str) -> list[Path]:
    """Leaves out hidden files, which are drafts that another process is still writing."""
    return sorted(p for p in folder.glob(pattern) if not p.name.startswith(".") and p.is_file())


def _digests(folder: Path) -> dict[str, str]:
    digests = {}
    for path in _files_in(folder, "**/*"):
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digests[path.relative_to(folder).as_posix()] = digest.hexdigest()
    return digests


def _copy(source: Path, target: Path) -> None:
    """The copy is private and durable, and keeps the time, which dates a checkpoint."""
    make_folder(target.parent)
    target.touch(mode=0o600)
    shutil.copyfile(source, target)
    os.utime(target, (source.stat().st_atime, source.stat().st_mtime))
    _sync(target)


def _sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
    sync_directory(path.parent)
