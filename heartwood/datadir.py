"""The data folder and the key files in it, which only their owner may read."""

import os
import re
import secrets
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured

SERVED_URL_FILE = "served-url"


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


def last_served_url(data_dir: Path) -> str:
    """Where a server that was given no public address last listened. Commands link to that."""
    with suppress(OSError, ValueError):
        if re.fullmatch(r"http://[\w.:\[\]-]+", url := (data_dir / SERVED_URL_FILE).read_text()):
            return url
    return ""


def note_served_url(data_dir: Path, url: str) -> None:
    # A folder that cannot be written to is reported by the checks that follow.
    with suppress(OSError):
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data_dir / SERVED_URL_FILE).write_text(url)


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
