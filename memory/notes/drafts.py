"""Writing new notes."""

import uuid
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit import chain
from heartwood.errors import NotFound, Refusal
from memory import events
from memory.access import Access
from memory.accounts.end_users import make_room
from memory.flags import NONE, Findings
from memory.index.passages import passages_for
from memory.index.vectors import embed_if_short, embed_later, embed_rest
from memory.index.versions import advance
from memory.models import Concern, Note, NoteClass, Passage, Proposal, Revision
from memory.notes.idempotency import (
    IdempotencyKey,
    earlier_result,
    earlier_results,
    remember_results,
)
from memory.notes.labels import Labels, check_supersedes, default_labels
from memory.notes.oversight import Write, flag, oversee
from memory.notes.revisions import commitment, new_revision

MAX_NOTES_A_WRITE = 500


@dataclass(frozen=True, kw_only=True)
class Draft:
    body: str
    title: str = ""
    space: str | None = None
    note_class: NoteClass = NoteClass.NOTE
    labels: Labels = field(default_factory=Labels)
    properties: str = ""
    idempotency_key: IdempotencyKey | None = None
    vouched_for: Concern = NONE  # What a person typed needs no flag.


@dataclass(frozen=True)
class PreparedDraft:
    """A checked draft as unsaved rows, made before any lock is taken."""

    draft: Draft
    space_id: UUID
    revision: Revision
    passages: list[Passage]
    concerns: Concern
    retires: Sequence[UUID]

    def as_write(self) -> Write:
        return Write(
            action=Proposal.Action.CREATE,
            space_id=self.space_id,
            note_class=self.draft.note_class,
            revision=self.revision,
            key=self.draft.idempotency_key,
            affected=self.retires,
            concerns=self.concerns,
        )


def create_note(*, access: Access, draft: Draft) -> Revision:
    """Store a note. It is searchable by meaning when this returns."""
    prepared = prepare_draft(access, draft, timezone.now())
    embed_if_short(prepared.revision, prepared.passages)
    (revision,) = store_drafts(access, [prepared])
    embed_rest(revision.note_id, prepared.passages)
    return revision


def create_notes(*, access: Access, drafts: Sequence[Draft]) -> list[Revision]:
    """Store all or none. They are searchable by keyword at once, and embedded in the background."""
    now = timezone.now()
    prepared = []
    for number, draft in enumerate(drafts):
        with _naming_item(number):
            prepared.append(prepare_draft(access, draft, now))
    revisions = store_drafts(access, prepared)
    embed_later()
    return revisions


def prepare_draft(
    access: Access, draft: Draft, now: datetime, note_id: UUID | None = None
) -> PreparedDraft:
    checked = check_draft(access, draft, now, note_id)
    return replace(checked, passages=passages_for(checked.revision))


def check_draft(
    access: Access, draft: Draft, now: datetime, note_id: UUID | None = None
) -> PreparedDraft:
    """It lacks its passages, which take most of the time. It can be shown, but not stored."""
    space = access.space_to_write(draft.space)
    # A retry gets its first result, even if what it superseded has been deleted since.
    supersedes = draft.labels.get("supersedes", [])
    if supersedes and not earlier_result(access.actor, draft.idempotency_key):
        check_supersedes(access, supersedes, space_id=space.id)
    revision = new_revision(
        access.actor,
        note_id=note_id or uuid.uuid4(),
        previous=None,
        title=draft.title,
        body=draft.body,
        properties=draft.properties,
        labels=default_labels(access.actor, now) | draft.labels,
        now=now,
    )
    concerns = Findings.of(revision).concerns & ~draft.vouched_for
    return PreparedDraft(draft, space.id, revision, [], concerns, supersedes)


@transaction.atomic
def store_drafts(access: Access, prepared: Sequence[PreparedDraft]) -> list[Revision]:
    make_room(access)
    counts = Counter(each.space_id for each in prepared)
    versions = {space_id: advance(space_id, counts[space_id]) for space_id in sorted(counts)}
    return store_under_lock(access, prepared, versions)


def store_under_lock(
    access: Access, prepared: Sequence[PreparedDraft], versions: Mapping[UUID, int]
) -> list[Revision]:
    """The caller has advanced each space to its `versions`, by a step for each of its drafts."""
    if not all(versions.values()):
        raise NotFound.about("space", "The space was erased during this write.")

    by_key = earlier_results(access.actor, (each.draft.idempotency_key for each in prepared))
    results, fresh = [], []
    for each in prepared:
        key = each.draft.idempotency_key
        results.append(by_key.setdefault(key, each.revision) if key else each.revision)
        if results[-1] is each.revision:
            fresh.append(each)
    if not fresh:
        return results
    writes = [each.as_write() for each in fresh]
    oversee(access, writes, results)

    notes, counts = [], Counter(each.space_id for each in prepared)
    for each, write in zip(fresh, writes, strict=True):
        counts[each.space_id] -= 1
        notes.append(
            Note(
                id=each.revision.note_id,
                space_id=each.space_id,
                note_class=each.draft.note_class,
                current_id=each.revision.id,
                created_at=each.revision.created_at,
                position=versions[each.space_id] - counts[each.space_id],
                version=versions[each.space_id],
            )
        )
        flag(access, notes[-1], raised=write.concerns)
    Note.objects.bulk_create(notes)
    Revision.objects.bulk_create(each.revision for each in fresh)
    Passage.objects.bulk_create((row for each in fresh for row in each.passages), batch_size=2000)
    remember_results(access.actor, ((each.draft.idempotency_key, each.revision) for each in fresh))
    chain.append(
        events.NOTES_CREATED,
        actor=access.actor,
        data={"revisions": [commitment(each.revision, each.space_id) for each in fresh]},
    )
    return results


@contextmanager
def _naming_item(number: int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        fields = {f"notes[{number}].{name}": each for name, each in refusal.fields.items()}
        raise type(refusal)(
            f"Nothing was stored, because of notes[{number}]: {refusal.message}", fields=fields
        ) from None
