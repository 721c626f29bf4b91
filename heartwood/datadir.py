"""The data folder and the key files in it, which only their owner may read."""

import os
import secrets
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured


def prepare_data_dir(data_dir: Path, database: Mapping[str, Any]) -> None:
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        database_file = Path(database["NAME"])
        if database["ENGINE"].endswith("sqlite3") and not database_file.exists():
            # SQLite would make it world-readable, and its journal files copy this mode.
            database_file.touch(mode=0o600)
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot use {error.filename}: {error.strerror}. "
            "Set HEARTWOOD_DATA_DIR to a folder that you may write to."
        ) from error


def random_key() -> str:
    return secrets.token_urlsafe(48)


def read_or_create_key(path: Path, generate: Callable[[], str] = random_key) -> str:
    """Return the key at `path`. Processes that race to create it all end up with the same one."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".new-") as draft:
            draft.write(generate() + "\n")
            draft.flush()
            os.fsync(draft.fileno())
            try:
                # A link appears whole or not at all, and never replaces an existing key.
                os.link(draft.name, path)
            except FileExistsError:
                pass
            else:
                sync_directory(path.parent)
    key = path.read_text().strip()
    if not key:
        raise ImproperlyConfigured(f"The key file {path} is empty. Restore it from a backup.")
    return key


def sync_directory(path: Path) -> None:
    """Make a new name in this folder survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
