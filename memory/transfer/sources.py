"""Finds the files of an import: in a folder, in a ZIP archive, or among uploads."""

import os
import re
import shutil
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NoReturn

from heartwood.errors import Invalid, NotFound, TooLarge
from heartwood.unicode import normalized
from memory.text.paths import is_document

MIB = 1024 * 1024
_UPLOAD = "upload:"
# Notion cuts one tree into parts, and names them anew for each export.
_NOTION_PART = re.compile(r"-Part-\d+\.zip\Z", re.IGNORECASE)


@dataclass(frozen=True)
class Limits:
    """For all the archives of one import together."""

    files: int
    unpacked_bytes: int


UPLOAD_LIMITS = Limits(files=10_000, unpacked_bytes=32 * MIB)
COMMAND_LIMITS = Limits(files=500_000, unpacked_bytes=1024 * MIB)


@dataclass(frozen=True)
class Bundle:
    """What a person chose to import: one folder, archive or file."""

    address: str = ""
    is_archive: bool = False
    is_folder: bool = False

    @property
    def name(self) -> str:
        return _readable(PurePosixPath(self.address.removeprefix(_UPLOAD)).name)

    @property
    def is_upload(self) -> bool:
        return self.address.startswith(_UPLOAD)


@dataclass(frozen=True)
class Source:
    """`name` is for people. `address` is the same whenever this very file is imported again.

    `read` takes the most bytes to read. A `chosen` file is reported if it holds no notes.
    """

    name: str
    address: str
    read: Callable[[int], bytes]
    chosen: bool = False
    bundle: Bundle = Bundle()
    # The folder that holds all of an archive, which is often renamed along with it.
    wrapper: str = ""
    # For a file that is read piece by piece.
    open: Callable[[], AbstractContextManager[IO[bytes]]] = lambda: _refuse("It cannot be opened.")
    size: int = 0

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def sources_at(path: Path) -> Iterator[Source]:
    """Read each source before asking for the next: an archive is open only that long."""
    if not path.exists():
        raise NotFound(f"{path} does not exist.")
    return _at(path)


def _at(path: Path) -> Iterator[Source]:
    root = path.resolve()
    if root.is_dir():
        bundle = Bundle(str(root), is_folder=True)
        yield from (replace(source, bundle=bundle) for source in _in_folder(root, root))
    elif path.suffix.lower() == ".zip":
        with root.open("rb") as file:
            yield from _Unpacker(COMMAND_LIMITS).unpack(file, _readable(path.name), str(root))
    else:
        yield replace(_file(_readable(path.name), root), chosen=True, bundle=Bundle(str(root)))


def _file(name: str, path: Path) -> Source:
    read, size = partial(_read_file, path), path.stat().st_size
    return Source(name, str(path), read, open=lambda: path.open("rb"), size=size)


def sources_among(uploads: Iterable[tuple[str, IO[bytes]]]) -> Iterator[Source]:
    unpacker = _Unpacker(UPLOAD_LIMITS)
    for name, file in uploads:
        address = _UPLOAD + name
        if name.lower().endswith(".zip"):
            yield from unpacker.unpack(file, _readable(name), address)
        else:
            read, open_ = partial(_read_upload, file), partial(_open_upload, file)
            yield Source(_readable(name), address, read, True, Bundle(address), open=open_)


def _in_folder(root: Path, folder: Path) -> Iterator[Source]:
    for path in sorted(folder.iterdir(), key=lambda child: _natural_order(child.name)):
        if _is_hidden(path.name):
            continue
        name = _readable(path.relative_to(root).as_posix())
        if path.is_symlink():
            # A link may lead to any file that the operator can read.
            yield Source(
                name, str(path), partial(_refuse, "Links are not followed."), path.is_dir()
            )
        elif path.is_file():
            yield _file(name, path)
        elif path.is_dir() and os.access(path, os.R_OK | os.X_OK):
            yield from _in_folder(root, path)
        else:
            yield Source(name, str(path), partial(_refuse, "It cannot be opened."), chosen=True)


class _Unpacker:
    """No member is written out under its name, so their paths can do no harm."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._files = self._bytes = 0

    def unpack(self, file: IO[bytes], name: str, address: str) -> Iterator[Source]:
        return self._members(file, name, Bundle(address, is_archive=True))

    def _members(
        self,
        file: IO[bytes],
        name: str,
        bundle: Bundle,
        folder: str = "",
        *,
        is_inner: bool = False,
    ) -> Iterator[Source]:
        try:
            archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
            yield _unreadable(name, bundle, "It is not a whole ZIP archive.")
            return
        with archive:
            members = [(folder + _path_of(each), each) for each in archive.infolist()]
            members = [
                (path, member)
                for path, member in members
                if not path.endswith("/") and not any(map(_is_hidden, path.split("/")))
            ]
            self._count(files=len(members))
            tops = {"".join(path.partition("/")[:2]) for path, _ in members}
            wrapper = _readable(min(tops)) if len(tops) == 1 and min(tops).endswith("/") else ""
            # Services wrap their exports twice. Among documents, an archive is an attachment.
            is_wrapping = not is_inner and not any(is_document(path) for path, _ in members)
            for path, member in sorted(members, key=lambda pair: _natural_order(pair[0])):
                source = Source(
                    _readable(path),
                    f"{bundle.address}/{path}",
                    partial(self._read, archive, member),
                    bundle=bundle,
                    wrapper=wrapper,
                    open=partial(self._open, archive, member, member.file_size),
                    size=member.file_size,
                )
                if is_wrapping and source.suffix == ".zip":
                    yield from self._inner_members(source)
                else:
                    yield source

    def _inner_members(self, inner: Source) -> Iterator[Source]:
        """From a copy, since every step back in a packed file would unpack it from its start."""
        folder = "" if _NOTION_PART.search(inner.name) else f"{inner.name[: -len('.zip')]}/"
        with tempfile.SpooledTemporaryFile(UPLOAD_LIMITS.unpacked_bytes) as copy:
            try:
                with inner.open() as packed:
                    shutil.copyfileobj(packed, copy)
            except Invalid as refusal:
                yield _unreadable(inner.name, inner.bundle, refusal.message)
            else:
                yield from self._members(copy, inner.name, inner.bundle, folder, is_inner=True)

    def _read(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, most: int) -> bytes:
        size = min(most, member.file_size + 1)
        with self._open(archive, member, size) as file:
            return file.read(size)

    @contextmanager
    def _open(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int
    ) -> Iterator[IO[bytes]]:
        if member.flag_bits & 1:
            raise Invalid("It is encrypted.")
        # Python unpacks the other methods without any bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Invalid("It is compressed by an unusual method. Make the archive with Deflate.")
        # No more than the declared size is unpacked, even if the archive lies about it.
        self._count(size=size)
        try:
            with archive.open(member) as file:
                yield file
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError):
            raise Invalid("It is damaged in the archive.") from None

    def _count(self, *, files: int = 0, size: int = 0) -> None:
        self._files += files
        self._bytes += size
        if self._files > self._limits.files or self._bytes > self._limits.unpacked_bytes:
            raise TooLarge(
                f"Nothing was imported. Archives may hold {self._limits.files:,} files, with "
                f"{self._limits.unpacked_bytes // MIB} MiB of notes. Import less at a time."
            )


def _unreadable(name: str, bundle: Bundle, cause: str) -> Source:
    return Source(name, bundle.address, partial(_refuse, cause), chosen=True)


def _path_of(member: zipfile.ZipInfo) -> str:
    path = member.filename
    if not member.flag_bits & 0x800:
        # macOS and Linux write UTF-8 names without saying so.
        try:
            path = path.encode("cp437").decode()
        except UnicodeError:
            path = member.filename
    return path.replace("\\", "/")


def _read_file(path: Path, most: int) -> bytes:
    with path.open("rb") as file:
        return file.read(min(most, path.stat().st_size) if path.is_file() else most)


def _read_upload(file: IO[bytes], most: int) -> bytes:
    file.seek(0)
    return file.read(most)


def _open_upload(file: IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    file.seek(0)
    return nullcontext(file)


def _refuse(cause: str, most: int = 0) -> NoReturn:
    raise Invalid(cause)


def _is_hidden(name: str) -> bool:
    """Such as .git, .obsidian, .trash, and what macOS adds to an archive."""
    return (name.startswith(".") and name not in (".", "..")) or name == "__MACOSX"


def _natural_order(name: str) -> list[str]:
    """Puts turn-2 before turn-10, which keeps a thread in order."""
    return [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name]


def _readable(name: str) -> str:
    """macOS decomposes accents, and a name may hold bytes that are not text."""
    name = normalized("NFC", name)
    return "".join("?" if unicodedata.category(each) in ("Cc", "Cs") else each for each in name)
