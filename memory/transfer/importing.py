"""Imports files into a space, as one member and through the same functions as the API.

Each batch is a transaction of its own, so an import that stops can simply be run again.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from heartwood.db.batches import batches
from heartwood.errors import Conflict, Forbidden, Refusal
from heartwood.models import Membership
from memory.access import access_for_member
from memory.index.embedder import Embedder
from memory.index.vectors import EMBEDDING_THREADS, embed_later, embed_notes, embed_unsaved, pending
from memory.index.versions import advance
from memory.models import Import, ImportChange, ImportRecord, Note, NoteClass, Revision
from memory.notes.changes import Change, edit_note
from memory.notes.drafts import MAX_NOTES_A_WRITE, Draft, PreparedDraft, prepare_draft, store_drafts
from memory.notes.labels import readable_among
from memory.notes.revisions import secrets_in
from memory.transfer.entries import ImportEntry
from memory.transfer.formats.records import quoted
from memory.transfer.likeness import is_unlike
from memory.transfer.links import Links
from memory.transfer.matching import Match, readings, records_among
from memory.transfer.options import Options
from memory.transfer.plans import Plan, Portion, plan_import
from memory.transfer.report import ImportReport, Result
from memory.transfer.sources import Bundle, Source
from memory.transfer.updating import Update

MAX_PASSAGES_A_WRITE = 2000
NOTES_COMPARED_AT_ONCE = 100

# Is told how many more entries are expected, and returns what to call as each is done.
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
    plan = plan_import(membership=membership, space=space, sources=sources, options=options)
    run = Import.objects.create(user_id=membership.user_id, space_id=plan.space.id)
    try:
        return carry_out(plan, run, embedder=embedder, progress=progress)
    finally:
        if not plan.report.written:
            Import.objects.filter(id=run.id, changes=None).delete()


def carry_out(
    plan: Plan,
    run: Import,
    *,
    shown: Mapping[UUID, UUID] | None = None,
    embedder: Embedder | None = None,
    progress: Progress = lambda total: lambda: None,
) -> ImportReport:
    """`shown` has the revision of each note that a preview went by. No other is replaced."""
    for portion in plan.portions:
        step = progress(portion.more)
        Importer(plan, portion, run, shown=shown, embedder=embedder, step=step).go()
    embed_later()
    Import.objects.filter(id=run.id).update(counts=plan.report.counts)
    plan.report.import_id = run.id if plan.report.written else None
    return plan.report


class Importer:
    """Writes one portion."""

    STORED = "was stored"
    REMEDY = "take this import back, import it again and {}"

    def __init__(
        self,
        plan: Plan,
        portion: Portion,
        run: Import,
        *,
        shown: Mapping[UUID, UUID] | None = None,
        embedder: Embedder | None = None,
        step: Callable[[], object] = lambda: None,
    ) -> None:
        self.plan, self.run, self.shown, self.embedder, self.step = plan, run, shown, embedder, step
        self.access, self.space, self.report = plan.access, plan.space.slug, plan.report
        self.portion, self.versions = portion, portion.versions
        self.links = Links(plan.access, plan.space.id, portion.entries)
        self.note_ids = {entry: match.note_id for entry, match in portion.matches.items()}
        self.batch: dict[ImportEntry, PreparedDraft] = {}
        self._renamed: set[Bundle] = set()

    def go(self) -> None:
        matches = self.portion.matches
        self.create([entry for entry in self.portion.entries if entry not in matches])
        for chunk in batches(list(matches.items()), NOTES_COMPARED_AT_ONCE):
            self.update(chunk, overwrite=self.plan.options.overwrite)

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
                record = self._record(entry, match.note_id, number, match.record)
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
            revision = self._edit(note, update.change(overwrite=overwrite), match.base)
        if revision == note.current:
            self.report.add(Result.UNCHANGED)
        else:
            self._report_replaced(entry, note)
            self._report_written(Result.UPDATED, entry, revision)
        for warning in update.warnings():
            self.report.warn(entry.where, warning)
        return revision.number

    def _edit(self, note: Note, change: Change, base: int) -> Revision:
        if self.shown is not None and self.shown.get(note.id) != note.current_id:
            raise Conflict("Its note changed during the import. Import it again.")
        revision = edit_note(access=self.access, note_id=note.id, change=change)
        if revision != note.current:
            with self._still_there([note.id]) as left:
                if left:
                    numbers = {"before": note.current.number, "after": revision.number}
                    self.run.changes.create(note=note, base=base, **numbers)
        return revision

    def _report_replaced(self, entry: ImportEntry, note: Note) -> None:
        self.report.met_namesakes |= entry in self.versions.earlier
        if entry in self.versions.renamed and entry.bundle not in self._renamed:
            self._renamed.add(entry.bundle)
            message = "It is taken for a new version of an earlier import with another name."
            self.report.warn(entry.bundle.name, message)
        if all(is_unlike(each.body, note.current.body) for each in readings(entry)):
            title = quoted(note.current.title)
            self.report.warn(
                entry.where, f"It replaces {title}, which says something quite different."
            )

    def _report_written(self, result: Result, entry: ImportEntry, revision: Revision) -> None:
        self.report.add(result)
        if result is Result.CREATED and entry in self.versions.doubted:
            self.report.met_namesakes = True
            self.report.warn(
                entry.where,
                "An earlier import had a file of this name, which may be another one. Its note "
                f"stays, and this is a new one. To replace it instead, {self._remedy(entry)}.",
            )
        for warning in entry.warnings:
            self.report.warn(entry.where, warning)
        if kinds := secrets_in(revision):
            self.report.warn(
                entry.where,
                f"It {self.STORED}, but seems to hold a secret ({', '.join(kinds)}). "
                "If so, change the secret and erase the note.",
            )

    def _remedy(self, entry: ImportEntry) -> str:
        how = (
            "choose to update the earlier notes"
            if entry.bundle.is_upload
            else "give --namesakes update"
        )
        return self.REMEDY.format(how)

    def _prepare(self, entry: ImportEntry, links: list[UUID]) -> PreparedDraft:
        return prepare_draft(self.access, self._draft(entry, links), timezone.now())

    def _draft(self, entry: ImportEntry, links: list[UUID]) -> Draft:
        return Draft(
            body=entry.body,
            title=entry.title,
            space=self.space,
            note_class=entry.note_class or NoteClass.NOTE,
            labels=entry.labels | {"supersedes": links},
            properties=entry.properties_json,
        )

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
            stored = self._stored_meanwhile(batch, space_id)
            fresh = {entry: each for entry, each in batch.items() if entry.place not in stored}
            ImportRecord.objects.bulk_create(
                self._record(entry, each.revision.note_id, 1) for entry, each in fresh.items()
            )
            ImportChange.objects.bulk_create(
                ImportChange(run=self.run, note_id=each.revision.note_id, before=0, after=1)
                for each in fresh.values()
            )
            store_drafts(self.access, list(fresh.values()))
        for entry, prepared in batch.items():
            self.note_ids[entry] = stored.get(entry.place, prepared.revision.note_id)
            self.plan.taken.add(self.note_ids[entry])
            if entry in fresh:
                self._report_written(Result.CREATED, entry, prepared.revision)
            else:
                self.report.add(Result.UNCHANGED)

    def _stored_meanwhile(
        self, batch: Mapping[ImportEntry, PreparedDraft], space_id: UUID
    ) -> dict[str, UUID]:
        """By place. The same import may be running twice, but so may one of another namesake."""
        prints = {entry.place: each.revision.fingerprint for entry, each in batch.items()}
        rivals = records_among(self.access, space_id).filter(
            place__in=prints, id__gt=self.plan.newest_record
        )
        return {
            place: note_id
            for place, note_id, text in rivals.values_list(
                "place", "note", "note__current__fingerprint"
            )
            if text == prints[place] and note_id not in self.plan.taken
        }

    def _link(self, entry: ImportEntry) -> None:
        """A note that supersedes one written after it needs a second revision."""
        links, _ = self._resolve(self._targets(entry), warn_about=entry)
        change = Change(labels={"supersedes": links}, expected_revision=1)
        try:
            revision = edit_note(access=self.access, note_id=self.note_ids[entry], change=change)
        except Refusal as refusal:
            self.report.warn(entry.where, refusal.message)
        else:
            self._remember([self._record(entry, revision.note_id, revision.number)])
            self.run.changes.filter(note=revision.note_id).update(after=revision.number)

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
        with self._still_there([each.note_id for each in records]) as left:
            ImportRecord.objects.bulk_create(
                [each for each in records if each.note_id in left],
                update_conflicts=True,
                unique_fields=["note", "place"],
                update_fields=[
                    "user",
                    "revision",
                    "stated",
                    "bundle",
                    "inner_place",
                    "origin_revision",
                    "first_revision",
                ],
            )

    @contextmanager
    def _still_there(self, note_ids: list[UUID]) -> Iterator[set[UUID]]:
        """Under the space's lock, no note can be erased between this look and a write."""
        with transaction.atomic():
            advance(self.plan.space.id, steps=0)
            yield set(Note.objects.filter(id__in=note_ids).values_list("id", flat=True))

    def _record(
        self, entry: ImportEntry, note_id: UUID, revision: int, before: ImportRecord | None = None
    ) -> ImportRecord:
        is_same_export = before and before.origin_revision == entry.note_revision
        return ImportRecord(
            note_id=note_id,
            user_id=self.access.actor.user_id,
            place=entry.place,
            bundle=self.versions.bundle_keys[entry.bundle],
            inner_place=entry.inner_place,
            revision=revision,
            stated=entry.stated,
            origin_id=entry.note_id,
            origin_revision=entry.note_revision,
            first_revision=before.first_revision if before and is_same_export else revision,
        )

    def _refresh_rights(self) -> UUID:
        """An import can take minutes, and must stop when its member loses their rights."""
        membership = Membership.objects.filter(id=self.plan.membership.id).first()
        if membership is None or membership.clearance < self.access.actor.clearance:
            raise Forbidden("The import stopped, because the member's rights changed.")
        self.access = access_for_member(membership, self.access.actor.end_user_id)
        return self.access.space_to_write(self.space).id


def _essence(record: ImportRecord) -> tuple[object, ...]:
    where = record.note_id, record.place, record.bundle, record.inner_place
    return *where, record.revision, record.stated, record.origin_revision
