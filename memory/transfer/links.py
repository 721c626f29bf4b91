"""Finds the notes that an entry's `supersedes` names."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from uuid import UUID

from memory.access import Access
from memory.transfer.entries import ImportEntry
from memory.transfer.matching import records_among


class Links:
    """A name is an ID, a title or a file's name: in this import, or else in the space."""

    def __init__(self, access: Access, space_id: UUID, entries: Sequence[ImportEntry]) -> None:
        self._notes = access.notes(trashed=None).filter(space_id=space_id)
        self._records = records_among(access, space_id)
        self._by_id: dict[tuple[str, str], list[ImportEntry]] = defaultdict(list)
        self._by_name: dict[str, list[ImportEntry]] = defaultdict(list)
        for entry in entries if any(each.supersedes for each in entries) else ():
            self._by_id[entry.file, entry.own_id].append(entry)
            names = {entry.title, entry.own_id, str(entry.note_id or "")}
            if entry.where == entry.file:
                path = PurePosixPath(entry.file)
                names |= {entry.file, path.name, path.stem, entry.file.removesuffix(path.suffix)}
            for name in {name.casefold() for name in names}:
                self._by_name[name].append(entry)

    def find(self, entry: ImportEntry, name: str) -> ImportEntry | UUID | None:
        """None unless exactly one note has this name."""
        name = name.removeprefix("[[").removesuffix("]]")
        named = self._by_id.get((entry.file, name)) or self._by_name.get(name.casefold(), [])
        found: Sequence[ImportEntry | UUID] = [each for each in named if each is not entry]
        found = found or self._stored(name)
        return found[0] if len(found) == 1 else None

    def _stored(self, name: str) -> list[UUID]:
        with suppress(ValueError):
            note_id = UUID(name)
            if self._notes.filter(id=note_id).exists():
                return [note_id]
            copies = self._records.filter(origin_id=note_id)
            return list(copies.values_list("note_id", flat=True))[-1:]
        if not name.isprintable():
            return []
        return list(self._notes.filter(current__title=name).values_list("id", flat=True)[:2])
