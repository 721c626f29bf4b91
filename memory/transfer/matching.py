"""Recognizes the notes that entries were made from, or became at an earlier import.

Only notes that the member may read are looked at. Any other is as good as absent.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from heartwood.db.batches import batches
from memory.access import Access
from memory.models import ImportChange, ImportRecord, Note, Revision
from memory.notes.labels import Labels
from memory.notes.revisions import fingerprint
from memory.text.bodies import title_from
from memory.text.keywords import label_key
from memory.text.properties import PATH_KEY
from memory.transfer.entries import ImportEntry
from memory.transfer.formats.records import with_plain_newlines

# An export writes every label that is not blank.
EVERYTHING = (*Labels.__annotations__, "properties")
PROTECTION = ("classification", "personal_data", "protected")


@dataclass(frozen=True)
class Match:
    """`base` is the newest revision that the file's author can have seen, or 0 if none is known.

    `stated` names the labels that the file gave before. One that it now lacks was removed.
    """

    note_id: UUID
    base: int
    stated: Sequence[str] = ()
    record: ImportRecord | None = None


def match_entries(
    access: Access,
    space_id: UUID,
    entries: Sequence[ImportEntry],
    judged: Mapping[ImportEntry, ImportRecord | None],
    taken: set[UUID],
) -> dict[ImportEntry, Match]:
    """Each match joins `taken`. No note is matched twice, so two equal rows stay two notes.

    `judged` has the entries whose place alone proves nothing, with the record that each continues.
    """
    notes = access.notes(trashed=None).filter(space_id=space_id)
    matches: dict[ImportEntry, Match] = {}
    for chunk in batches(entries):
        for entry, match in _by_identity(notes, records_among(access, space_id), chunk, judged):
            if match.note_id not in taken:
                matches[entry] = match
                taken.add(match.note_id)
    for chunk in batches([entry for entry in entries if entry not in matches]):
        matches.update(_by_content(access, space_id, chunk, taken))
    return matches


def readings(entry: ImportEntry) -> list[ImportEntry]:
    """Its note may have been stored by an earlier release."""
    return [entry, entry.former] if entry.former else [entry]


def records_among(access: Access, space_id: UUID) -> QuerySet[ImportRecord]:
    # Given a join, SQLite would try every place that is asked for on every note of the space.
    notes = access.notes(trashed=None).filter(id=OuterRef("note"), space_id=space_id)
    return ImportRecord.objects.filter(Exists(notes), ~_is_taken_back()).order_by("id")


def _is_taken_back() -> Exists:
    """Whether a row's note is in the trash for that reason. Its file may then come again."""
    changes = ImportChange.objects.filter(note=OuterRef("note"), is_taken_back=True, before=0)
    return Exists(changes.filter(note__trashed_at__isnull=False))


def _by_identity(
    notes: QuerySet[Note],
    records: QuerySet[ImportRecord],
    entries: Sequence[ImportEntry],
    judged: Mapping[ImportEntry, ImportRecord | None],
) -> Iterator[tuple[ImportEntry, Match]]:
    ids = [entry.note_id for entry in entries if entry.note_id]
    here = set(notes.filter(id__in=ids).values_list("id", flat=True))
    by_place, by_origin = {}, defaultdict(list)
    places = [each.place for entry in entries for each in readings(entry)]
    for each in records.filter(Q(place__in=places) | Q(origin_id__in=ids)):
        by_place[each.place] = each
        by_origin[each.origin_id].append(each)

    for entry in entries:
        record = by_place.get(entry.place) or by_place.get(readings(entry)[-1].place)
        if entry.note_id is None:
            if record := judged.get(entry, record):
                yield entry, Match(record.note_id, record.revision, record.stated, record)
            continue
        copies = by_origin[entry.note_id]
        if entry.note_id in here:
            note_id, base = entry.note_id, entry.note_revision
        elif copies:
            note_id = copies[-1].note_id
            base = _base_of_copy(entry, [each for each in copies if each.note_id == note_id])
        else:
            continue
        if record and record.note_id == note_id and record.origin_revision <= entry.note_revision:
            base = max(base, record.revision)
        yield entry, Match(note_id, base, EVERYTHING, record)


def _base_of_copy(entry: ImportEntry, records: list[ImportRecord]) -> int:
    """A later export from elsewhere builds on the earlier ones, but on no edit made here."""
    earlier = [each for each in records if each.origin_revision < entry.note_revision]
    if not earlier:
        return 0
    latest = max(each.origin_revision for each in earlier)
    return min(each.first_revision for each in earlier if each.origin_revision == latest)


def _by_content(
    access: Access, space_id: UUID, entries: Sequence[ImportEntry], taken: set[UUID]
) -> Iterator[tuple[ImportEntry, Match]]:
    """A folder may have moved, or its notes may have come here by another road."""
    prints = {each: fingerprint(each.body) for entry in entries for each in readings(entry)}
    twins = defaultdict(list)
    for revision in (
        access.revisions()
        .filter(fingerprint__in=prints.values(), note__space_id=space_id)
        .exclude(_is_taken_back())
        .select_related("note")
        .order_by("note__position", "-number")
    ):
        if revision.note_id not in taken:
            twins[revision.fingerprint].append(revision)
    for entry in entries:
        for reading, twin in (
            (each, twin) for each in readings(entry) for twin in twins[prints[each]]
        ):
            # A note with a source was not stored by an earlier release.
            is_free = twin.note_id not in taken and (reading is entry or not twin.source)
            if is_free and agrees(reading, twin):
                taken.add(twin.note_id)
                stated = () if reading is entry else reading.stated
                yield entry, Match(twin.note_id, twin.number, stated)
                break


def agrees(entry: ImportEntry, revision: Revision) -> bool:
    """Whether this is the entry's note, going by its text and all that the entry states."""
    # A file that has moved is still the same one.
    ignored = (*PROTECTION, "source") if entry.path else PROTECTION
    labels = {name: value for name, value in entry.labels.items() if name not in ignored}
    stored, anywhere = json.loads(revision.properties or "{}"), {PATH_KEY: ""}
    return (
        entry.note_class in (None, revision.note.note_class)
        and same_text(entry, revision)
        and same_labels(labels, revision)
        and (not entry.properties or entry.properties | anywhere == stored | anywhere)
    )


def same_text(entry: ImportEntry, revision: Revision) -> bool:
    same_title = (entry.title or title_from(entry.body)) == revision.title
    return same_title and same_body(entry, revision)


def same_body(entry: ImportEntry, revision: Revision) -> bool:
    """Editors and git change line endings, and the blank lines at either end."""
    ours, theirs = (with_plain_newlines(each.strip()) for each in (entry.body, revision.body))
    return ours == theirs


def same_labels(labels: Mapping[str, object], revision: Revision) -> bool:
    return all(
        _comparable(value) == _comparable(getattr(revision, name)) for name, value in labels.items()
    )


def same_properties(entry: ImportEntry, revision: Revision) -> bool:
    return bool(entry.properties == json.loads(revision.properties or "{}"))


def _comparable(value: object) -> object:
    """A list is of tags, which match in any order and letter case."""
    return {label_key(tag) for tag in value} if isinstance(value, list) else value
