"""Reads files that a stranger may have made, in bounded time and memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from audit.proof.faults import Fault

SMALL_FILE_BYTES = 1024 * 1024


@contextmanager
def open_regular_file(path: Path) -> Iterator[BinaryIO]:
    try:
        # Opening a named pipe would wait for ever, and a device may never end.
        if not path.is_file():
            raise Fault(f"{path} is not a file." if path.exists() else f"{path} is missing.")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise Fault(f"{path} cannot be read: {error.strerror}.") from error


def read_small_file(path: Path, *, limit: int = SMALL_FILE_BYTES) -> str:
    with open_regular_file(path) as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise Fault(f"{path} is too large: over {limit:,} bytes.")
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise Fault(f"{path} is not UTF-8 text.") from None
