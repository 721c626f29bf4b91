"""Exports a space as Markdown files, which import again unchanged."""

import json
import zipfile
from collections.abc import Callable, Container
from datetime import UTC, datetime
from pathlib import Path
from typing import IO
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit import chain
from heartwood.classification import Level
from heartwood.db.batches import batches
from heartwood.errors import Conflict
from memory import events
from memory.access import Access
from memory.models import Revision
from memory.text.paths import is_document
from memory.transfer.entries import LABEL_PREFIX, SHARED_KEYS
from memory.transfer.file_names import FileNames
from memory.transfer.formats.front_matter import write_document
from memory.transfer.formats.records import Value, plain_key

# Keeps a chain row to a few megabytes.
MAX_NOTES_A_ROW = 50_000
# An import passes over a hidden folder, so it brings no deleted note back.
TRASH_FOLDER = ".trash/"


def export_to_folder(*, access: Access, space: str, folder: Path) -> int:
    """Return the number of notes. The folder must be new or empty, so no edited file is lost."""
    access.space(space)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Conflict(f"{folder} is in use. Export to a new or empty folder.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def write(name: str, content: bytes) -> None:
        with (folder / name).open("xb") as file:
            file.write(content)

    return _export(access, space, write)


def export_to_zip(*, access: Access, space: str, file: IO[bytes], with_trash: bool = False) -> int:
    now = timezone.now().timetuple()[:6]
    with zipfile.ZipFile(file, "w") as archive:

        def write(name: str, content: bytes) -> None:
            archive.writestr(zipfile.ZipInfo(name, now), content, zipfile.ZIP_DEFLATED)

        return _export(access, space, write, with_trash=with_trash)


def _export(
    access: Access, space: str, write: Callable[[str, bytes], None], *, with_trash: bool = False
) -> int:
    space_id = access.space(space).id
    notes = (
        access.notes(trashed=None if with_trash else False)
        .filter(space_id=space_id)
        .order_by("position")
    )
    chosen = list(notes.values_list("id", "current_id", "current__number"))
    _record(access, space_id, [(note_id, number) for note_id, _, number in chosen])

    exported = {str(note_id) for note_id, _, _ in chosen}
    names, count = FileNames(), 0
    for ids in batches([revision_id for _, revision_id, _ in chosen]):
        revisions = Revision.objects.filter(id__in=ids).select_related("note")
        for revision in revisions.order_by("note__position").iterator(chunk_size=50):
            # Not the note's own position, whose gaps would count the notes that are hidden.
            count += 1
            document = write_document(_front_matter(revision, count, exported), _body(revision))
            folder = TRASH_FOLDER if revision.note.trashed_at and with_trash else ""
            write(folder + names.for_title(revision.title), document.encode())
    return count


@transaction.atomic
def _record(access: Access, space_id: UUID, notes: list[tuple[UUID, int]]) -> None:
    """Before the first byte leaves."""
    for start in range(0, len(notes) or 1, MAX_NOTES_A_ROW):
        part = notes[start : start + MAX_NOTES_A_ROW]
        chain.append(
            events.NOTES_EXPORTED,
            actor=access.actor,
            data={
                "space_id": str(space_id),
                "count": len(part),
                "results": [{"note_id": str(each), "revision": number} for each, number in part],
            },
        )


def _front_matter(revision: Revision, order: int, exported: Container[str]) -> dict[str, Value]:
    labels: dict[str, Value] = {
        "title": revision.title,
        "class": revision.note.note_class,
        "kind": revision.kind,
        "category": revision.category,
        "tags": revision.tags,
        "classification": Level(revision.classification).label,
        "personal_data": revision.personal_data,
        "subject": revision.subject,
        "occurred_at": _iso(revision.occurred_at),
        "expires_at": _iso(revision.expires_at) if revision.expires_at else "",
        "thread": revision.thread,
        "supersedes": [each for each in revision.supersedes if each in exported],
        "source": revision.source,
        "protected": revision.protected or "",
    }
    properties = json.loads(revision.properties or "{}")
    shared = set(map(plain_key, properties)).intersection(SHARED_KEYS)
    return {
        **{
            name: each
            for name, each in labels.items()
            if each not in ("", []) and name not in shared
        },
        **properties,
        **{LABEL_PREFIX + name: labels[name] for name in sorted(shared)},
        "note_id": str(revision.note_id),
        "note_revision": revision.number,
        "note_order": order,
    }


def _body(revision: Revision) -> str:
    """A file that had only properties got its title for a text, and does so again."""
    return "" if is_document(revision.source) and revision.body == revision.title else revision.body


def _iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")
