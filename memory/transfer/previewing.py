"""Says what an import would do, by going through its steps and leaving out those that write."""

from collections import Counter
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from uuid import UUID, uuid4

from django.utils import timezone

from memory.models import Import, ImportRecord, Note, Revision
from memory.notes.changes import Change, prepare_change
from memory.notes.drafts import PreparedDraft, check_draft
from memory.transfer.entries import ImportEntry
from memory.transfer.importing import Importer, Progress
from memory.transfer.plans import Plan, Portion
from memory.transfer.report import ImportReport, Replaced, Result, Sample

SAMPLES = 3


def preview_import(plan: Plan, progress: Progress = lambda total: lambda: None) -> ImportReport:
    sampler = _Sampler()
    for portion in plan.portions:
        _Rehearsal(plan, portion, sampler, progress(portion.more)).go()
    plan.report.samples = sampler.samples()
    return plan.report


class _Sampler:
    """Takes both results, and several files, before a second row of any."""

    def __init__(self) -> None:
        self._kept: dict[tuple[int, int, Result], Sample] = {}
        self._alike = Counter[tuple[Result, str]]()

    def offer(self, sample: Sample, file: str) -> None:
        result = sample.result
        self._alike.update([(result, ""), (result, file)])
        self._kept[self._alike[result, file], self._alike[result, ""], result] = sample
        if len(self._kept) > SAMPLES:
            del self._kept[max(self._kept)]

    def samples(self) -> list[Sample]:
        return list(self._kept.values())


class _Rehearsal(Importer):
    STORED = "can be stored"
    REMEDY = "{}"

    def __init__(
        self, plan: Plan, portion: Portion, sampler: _Sampler, step: Callable[[], object]
    ) -> None:
        super().__init__(plan, portion, Import(), step=step)
        self._sampler = sampler
        self._unstored: set[UUID] = set()

    def _store_batch(self) -> None:
        batch, self.batch = self.batch, {}
        for entry, prepared in batch.items():
            self.note_ids[entry] = prepared.revision.note_id
            self._unstored.add(prepared.revision.note_id)
            self._report_written(Result.CREATED, entry, prepared.revision)
            self.step()

    def _resolve(
        self, targets: list[ImportEntry | UUID | None], *, warn_about: ImportEntry | None = None
    ) -> tuple[list[UUID], bool]:
        stored, are_all_known = super()._resolve(targets, warn_about=warn_about)
        planned = (self.note_ids.get(each) for each in targets if isinstance(each, ImportEntry))
        return [*stored, *(each for each in planned if each in self._unstored)], are_all_known

    def _prepare(self, entry: ImportEntry, links: list[UUID]) -> PreparedDraft:
        stored = [each for each in links if each not in self._unstored]
        return check_draft(self.access, self._draft(entry, stored), timezone.now())

    def _edit(self, note: Note, change: Change, base: int) -> Revision:
        links = change.labels["supersedes"]
        stored = [each for each in links if each not in self._unstored]
        labels = change.labels | {"supersedes": stored}
        revision = prepare_change(self.access, note, replace(change, labels=labels)).revision
        if revision == note.current and stored != links:
            revision = copy(revision)
            revision.id = uuid4()  # All that is new is a link to a note that is not there yet.
        return revision

    def _link(self, entry: ImportEntry) -> None:
        self._resolve(self._targets(entry), warn_about=entry)

    def _remember(self, records: list[ImportRecord]) -> None:
        """A preview leaves no record."""

    def _report_replaced(self, entry: ImportEntry, note: Note) -> None:
        super()._report_replaced(entry, note)
        self.report.replaced.append(Replaced(entry.where, note.id, note.current.title))

    def _report_written(self, result: Result, entry: ImportEntry, revision: Revision) -> None:
        super()._report_written(result, entry, revision)
        self._sampler.offer(Sample(entry.where, revision, result), entry.file)
