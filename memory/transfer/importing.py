"""Imports files into a space, as one member and through the same functions as the API.

Each batch is a transaction of its own, so an import that stops can simply be run again.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db import transaction
from django.utils import timezone

from heartwood.db.batches import batches
from heartwood.errors import Conflict, Forbidden, Refusal
from heartwood.models import Membership
from memory.access import Access, access_for_member
from memory.index.embedder import Embedder
from memory.index.vectors import EMBEDDING_THREADS, embed_later, embed_notes, embed_unsaved, pending
from memory.index.versions import advance
from memory.models import ImportRecord, Note, NoteClass, Revision
from memory.notes.changes import Change, edit_note
from memory.notes.drafts import MAX_NOTES_A_WRITE, Draft, PreparedDraft, prepare_draft, store_drafts
from memory.notes.labels import readable_among
from memory.notes.revisions import secrets_in
from memory.text.bodies import unstorable
from memory.transfer.entries import ImportEntry
from memory.transfer.files import Options, read_entries
from memory.transfer.formats.records import quoted
from memory.transfer.links import Links
from memory.transfer.matching import Match, match_entries, records_among
from memory.transfer.report import ImportReport, Result
from memory.transfer.sources import Source
from memory.transfer.updating import Update

MAX_PASSAGES_A_WRITE = 2000
NOTES_COMPARED_AT_ONCE = 100

# Is told how many entries there are, and returns what to call as each is done.
Progress = Callable[[int], Callable[[], object]]


def import_notes(
    *,
    membership: Membership,
    space: str | None,
    sources: Iterable[Source],
    options: Options,
    embedder: Embedder | None = None,
    progress: Progress = lambda total: lambda: None,
) -> ImportReport:
    """With an `embedder`, new notes are embedded before they are stored; else in the background."""
    access = access_for_member(membership)
    target = access.space_to_write(space)
    report = ImportReport()
    options = replace(options, zone=ZoneInfo(access.timezone))
    entries = read_entries(sources, user_id=membership.user_id, options=options, report=report)
    entries = [entry for entry in entries if _is_storable(entry, report)]
    matches = match_entries(access, target.id, entries)
    if space is None:
        entries = _without_notes_of_other_spaces(access, entries, matches, report)

    run = _Run(
        membership=membership,
        access=access,
        space=target.slug,
        links=Links(access, target.id, entries),
        note_ids={entry: match.note_id for entry, match in matches.items()},
        embedder=embedder,
        report=report,
        step=progress(len(entries)),
    )
    run.create([entry for entry in entries if entry not in matches])
    for chunk in batches(list(matches.items()), NOTES_COMPARED_AT_ONCE):
        run.update(chunk, overwrite=options.overwrite)
    embed_later()
    return report


@dataclass(kw_only=True)
class _Run:
    membership: Membership
    access: Access
    space: str
    links: Links
    note_ids: dict[ImportEntry, UUID]
    embedder: Embedder | None
    report: ImportReport
    step: Callable[[], object]
    batch: dict[ImportEntry, PreparedDraft] = field(default_factory=dict)

    def create(self, entries: Sequence[ImportEntry]) -> None:
        unlinked, passages = [], 0
        for entry in entries:
            targets = self._targets(entry)
            if any(target in self.batch for target in targets):
                self._store_batch()
            links, all_links = self._resolve(targets)
            try:
                self.batch[entry] = self._prepare(entry, links)
            except Refusal as refusal:
                self.report.add(Result.FAILED, entry.where, refusal.message)
                self.step()
            else:
                unlinked += [] if all_links else [entry]
                passages += len(self.batch[entry].passages)
            if len(self.batch) >= MAX_NOTES_A_WRITE or passages >= MAX_PASSAGES_A_WRITE:
                self._store_batch()
                passages = 0
        self._store_batch()
        for entry in unlinked:
            self._link(entry)

    def update(self, matches: Sequence[tuple[ImportEntry, Match]], *, overwrite: bool) -> None:
        self._refresh_rights()
        notes = self.access.notes(trashed=None).select_related("current")
        by_id = notes.in_bulk([match.note_id for _, match in matches])
        agreed = []
        for entry, match in matches:
            try:
                number = self._update(entry, match, by_id.get(match.note_id), overwrite)
            except Refusal as refusal:
                self.report.add(Result.FAILED, entry.where, refusal.message)
            else:
                record = _record(entry, match.note_id, number, match.record)
                if number and _essence(record) != (match.record and _essence(match.record)):
                    agreed.append(record)
            self.step()
        self._remember(agreed)
        if self.embedder:
            # An earlier import may have left them to a server that is not running.
            waiting = pending(self.embedder).filter(note_id__in=by_id)
            embed_notes(set(waiting.values_list("note_id", flat=True)), self.embedder)

    def _update(self, entry: ImportEntry, match: Match, note: Note | None, overwrite: bool) -> int:
        """Return the number of the revision that agrees with the file, or 0."""
        if note is None:
            raise Conflict("Its note changed during the import. Import it again.")
        if note.trashed_at:
            self.report.add(Result.SKIPPED, entry.where, "Its note is in the trash.")
            return 0
        links, _ = self._resolve(self._targets(entry), warn_about=entry)
        update = Update(access=self.access, entry=entry, match=match, note=note, links=links)
        if not update.is_needed():
            revision = note.current
        elif not overwrite and update.is_outdated():
            self.report.add(Result.SKIPPED, entry.where, "Its note has a newer edit, which stays.")
            return 0 if entry.note_id else match.base
        else:
            revision = update.apply(overwrite=overwrite)
        if revision == note.current:
            self.report.add(Result.UNCHANGED)
        else:
            self._report_written(Result.UPDATED, entry, revision)
        for warning in update.warnings():
            self.report.warn(entry.where, warning)
        return revision.number

    def _report_written(self, result: Result, entry: ImportEntry, revision: Revision) -> None:
        self.report.add(result)
        for warning in entry.warnings:
            self.report.warn(entry.where, warning)
        if kinds := secrets_in(revision):
            self.report.warn(
                entry.where,
                f"It was stored, but seems to hold a secret ({', '.join(kinds)}). "
                "If so, change the secret and erase the note.",
            )

    def _prepare(self, entry: ImportEntry, links: list[UUID]) -> PreparedDraft:
        draft = Draft(
            body=entry.body,
            title=entry.title,
            space=self.space,
            note_class=entry.note_class or NoteClass.NOTE,
            labels=entry.labels | {"supersedes": links},
            properties=entry.properties_json,
        )
        return prepare_draft(self.access, draft, timezone.now())

    def _embed(self, prepared: PreparedDraft) -> None:
        if self.embedder:
            embed_unsaved(prepared.revision, prepared.passages, self.embedder)

    def _store_batch(self) -> None:
        batch, self.batch = self.batch, {}
        if not batch:
            return
        with ThreadPoolExecutor(EMBEDDING_THREADS) as pool:
            for _ in pool.map(self._embed, batch.values()):
                self.step()
        space_id = self._refresh_rights()
        with transaction.atomic():
            advance(space_id, steps=0)
            # The same import may be running twice, as after a double click.
            rivals = records_among(self.access, space_id).filter(
                place__in=[entry.place for entry in batch]
            )
            taken = set(self.note_ids.values()) if rivals else set()
            stored = {each.place: each.note_id for each in rivals if each.note_id not in taken}
            fresh = {entry: each for entry, each in batch.items() if entry.place not in stored}
            ImportRecord.objects.bulk_create(
                _record(entry, each.revision.note_id, 1) for entry, each in fresh.items()
            )
            store_drafts(self.access, list(fresh.values()))
        for entry, prepared in batch.items():
            self.note_ids[entry] = stored.get(entry.place, prepared.revision.note_id)
            if entry in fresh:
                self._report_written(Result.CREATED, entry, prepared.revision)
            else:
                self.report.add(Result.UNCHANGED)

    def _link(self, entry: ImportEntry) -> None:
        """A note that supersedes one written after it needs a second revision."""
        links, _ = self._resolve(self._targets(entry), warn_about=entry)
        change = Change(labels={"supersedes": links}, expected_revision=1)
        try:
            revision = edit_note(access=self.access, note_id=self.note_ids[entry], change=change)
        except Refusal as refusal:
            self.report.warn(entry.where, refusal.message)
        else:
            self._remember([_record(entry, revision.note_id, revision.number)])

    def _targets(self, entry: ImportEntry) -> list[ImportEntry | UUID | None]:
        return [self.links.find(entry, name) for name in entry.supersedes]

    def _resolve(
        self, targets: list[ImportEntry | UUID | None], *, warn_about: ImportEntry | None = None
    ) -> tuple[list[UUID], bool]:
        """The IDs of the targets that are stored and not trashed, and whether all are known."""
        ids = [
            self.note_ids.get(each) if isinstance(each, ImportEntry) else each for each in targets
        ]
        if warn_about:
            for name, note_id in zip(warn_about.supersedes, ids, strict=True):
                if note_id is None:
                    message = f"supersedes: {quoted(name)} does not name one note in this space."
                    self.report.warn(warn_about.where, message)
        return readable_among(self.access, list(filter(None, ids))), all(ids)

    def _remember(self, records: list[ImportRecord]) -> None:
        if not records:
            return
        with transaction.atomic():
            # Under the space's lock, no note can be erased between this look and the write.
            advance(self.access.space(self.space).id, steps=0)
            notes = Note.objects.filter(id__in=[each.note_id for each in records])
            left = set(notes.values_list("id", flat=True))
            ImportRecord.objects.bulk_create(
                [each for each in records if each.note_id in left],
                update_conflicts=True,
                unique_fields=["note", "place"],
                update_fields=["revision", "stated", "origin_revision", "first_revision"],
            )

    def _refresh_rights(self) -> UUID:
        """An import can take minutes, and must stop when its member loses their rights."""
        membership = Membership.objects.filter(id=self.membership.id).first()
        if membership is None or membership.clearance < self.access.actor.clearance:
            raise Forbidden("The import stopped, because the member's rights changed.")
        self.access = access_for_member(membership)
        return self.access.space_to_write(self.space).id


def _record(
    entry: ImportEntry, note_id: UUID, revision: int, before: ImportRecord | None = None
) -> ImportRecord:
    is_same_export = before and before.origin_revision == entry.note_revision
    return ImportRecord(
        note_id=note_id,
        place=entry.place,
        revision=revision,
        stated=entry.stated,
        origin_id=entry.note_id,
        origin_revision=entry.note_revision,
        first_revision=before.first_revision if before and is_same_export else revision,
    )


def _essence(record: ImportRecord) -> tuple[object, ...]:
    return record.note_id, record.place, record.revision, record.stated, record.origin_revision


def _is_storable(entry: ImportEntry, report: ImportReport) -> bool:
    """JSON and YAML can spell characters that are not text. They cannot even be compared."""
    texts = [entry.body, entry.title, entry.properties_json, *entry.labels.get("tags", [])]
    if problem := next(filter(None, map(unstorable, texts)), None):
        report.add(Result.FAILED, entry.where, problem)
    return not problem


def _without_notes_of_other_spaces(
    access: Access,
    entries: list[ImportEntry],
    matches: dict[ImportEntry, Match],
    report: ImportReport,
) -> list[ImportEntry]:
    """Forgetting to name the space must not copy a project's export into the personal space."""
    homes: dict[UUID | None, UUID] = {}
    for ids in batches([each.note_id for each in entries if each.note_id and each not in matches]):
        homes.update(access.notes(trashed=None).filter(id__in=ids).values_list("id", "space_id"))
    for entry in entries:
        if entry.note_id in homes:
            slug = access.space_by_id(homes[entry.note_id]).slug
            message = (
                f"It is a note of {slug}. Name that space to update it, or another to copy it."
            )
            report.add(Result.FAILED, entry.where, message)
    return [entry for entry in entries if entry.note_id not in homes]
