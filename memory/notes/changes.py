"""Changing notes. Every change is a new revision, made under the space's lock."""

from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit import chain
from heartwood.errors import Conflict, Refusal, Stale
from heartwood.locks import Locks
from heartwood.seen import ANYTHING, Seen
from memory import events
from memory.access import Access
from memory.accounts.end_users import hold_end_user
from memory.flags import IN_THE_TEXT, NONE, Findings
from memory.index.passages import PassageChange, keep_vectors, passage_change
from memory.index.vectors import embed_if_short, embed_rest
from memory.index.versions import advance
from memory.models import Concern, Note, Passage, Proposal, Revision
from memory.notes.idempotency import IdempotencyKey, earlier_result, remember_results
from memory.notes.labels import (
    EMPTY,
    Labels,
    check_supersedes,
    labels_of,
    readable_among,
)
from memory.notes.lookup import revision_of
from memory.notes.oversight import Write, flag, oversee
from memory.notes.revisions import check_size, commitment, new_revision
from memory.notes.supersession import indexed_notes, refuse_cycle, under_lock
from memory.text.bodies import title_from
from memory.text.edits import BodyEdit, Operation

_editing = Locks()


@dataclass(frozen=True, kw_only=True)
class Change:
    """What is left out stays as it is. An empty title is taken from the body again."""

    body: BodyEdit | None = None
    title: str | None = None
    labels: Labels = field(default_factory=Labels)
    properties: str | None = None
    expected_revision: int | None = None
    seen: Seen = ANYTHING
    idempotency_key: IdempotencyKey | None = None
    vouched_for: Concern = NONE  # What a person typed needs no flag.


@dataclass(frozen=True)
class PreparedChange:
    """A checked change as unsaved rows. If it alters nothing, `revision` is `previous`."""

    previous: Revision
    revision: Revision
    passages: PassageChange | None
    idempotency_key: IdempotencyKey | None
    # What the change brings into the text, and what the text no longer holds.
    raised: Concern = NONE
    lapsed: Concern = NONE

    @property
    def fresh(self) -> list[Passage]:
        return self.passages.fresh if self.passages else []


@dataclass(frozen=True)
class Edit:
    revision: Revision
    altered_nothing: bool = False


def edit_note(*, access: Access, note_id: UUID, change: Change) -> Revision:
    """Return the new revision, or the current one if the change alters nothing."""
    return make_edit(access=access, note_id=note_id, change=change).revision


def make_edit(*, access: Access, note_id: UUID, change: Change) -> Edit:
    # Edits of one note take turns here, or all but one would be prepared again under the lock.
    with _editing.of(note_id):
        edit, stored = _edit(access, note_id, change)
    embed_rest(note_id, stored)
    return edit


def cleared_by(access: Access, edit: Edit, change: Change) -> list[str]:
    """The title and the labels that had a value until the change gave an empty one."""
    emptied = ["title"] if change.title == "" else []
    emptied += [name for name, value in change.labels.items() if value in EMPTY]
    if edit.altered_nothing or not emptied:
        return []
    after = edit.revision
    before = access.revisions().filter(note_id=after.note_id, number=after.number - 1).first()
    if before is None:
        return []
    return [
        name
        for name in emptied
        if getattr(before, name) != getattr(after, name)
        and (name != "title" or before.title != title_from(before.body))
    ]


def _edit(access: Access, note_id: UUID, change: Change) -> tuple[Edit, list[Passage]]:
    try:
        # Parsing a large note takes seconds, for which other writers should not have to wait.
        prepared = prepare_change(access, writable_note(access, note_id, trashed=False), change)
    except Refusal:
        if earlier := earlier_result(access.actor, change.idempotency_key):
            return Edit(earlier), []
        raise
    embed_if_short(prepared.revision, prepared.fresh)
    return lock_and_store(access, change, prepared)


@transaction.atomic
def lock_and_store(
    access: Access, change: Change, prepared: PreparedChange
) -> tuple[Edit, list[Passage]]:
    """Also returns the passages that it stored, some of which may still need a vector."""
    note = lock_note(access, prepared.previous.note_id, trashed=False)
    if earlier := earlier_result(access.actor, change.idempotency_key):
        return Edit(earlier), []
    # Links are checked again under the lock, or two edits could close a cycle together.
    locked = under_lock(access, note.space_id, note.version)
    if note.current != prepared.previous:
        first, prepared = prepared, prepare_change(locked, note, change)
        keep_vectors(first.revision, first.fresh, prepared.revision, prepared.fresh)
    elif "supersedes" in change.labels:
        _merged_labels(locked, note, change.labels)
    revision = store_change(access, note, prepared)
    return Edit(revision, altered_nothing=revision is prepared.previous), prepared.fresh


def revert_note(*, access: Access, note_id: UUID, number: int, seen: Seen = ANYTHING) -> Revision:
    """Write an earlier revision again, as the newest. Its protection is never relaxed by this."""
    note = access.note(note_id)
    earlier = revision_of(access, note, number)
    labels = labels_of(earlier)
    labels["classification"] = max(
        labels["classification"], labels_of(note.current)["classification"]
    )
    labels["personal_data"] |= note.current.personal_data
    labels["protected"] = note.current.protected
    labels["supersedes"] = readable_among(access, labels["supersedes"])
    change = Change(
        body=BodyEdit(Operation.REPLACE, earlier.body),
        title=earlier.title,
        labels=labels,
        properties=earlier.properties,
        # The labels above are safe only for the revision that they were compared with.
        seen=Seen(str(note.current.number)),
    )
    try:
        require_revision(seen, note.current)
        return edit_note(access=access, note_id=note_id, change=change)
    except Stale:
        # The second click of a double click asks for what the first has done.
        note = writable_note(access, note_id, trashed=False)
        if prepare_change(access, note, replace(change, seen=ANYTHING)).passages is None:
            return note.current
        raise


def prepare_change(access: Access, note: Note, change: Change) -> PreparedChange:
    previous = note.current
    require_revision(change.seen, previous)
    if change.expected_revision not in (None, previous.number):
        raise Conflict.about(
            "expected_revision",
            f"The note is at revision {previous.number}, not {change.expected_revision}. "
            "Read it again and repeat the edit.",
        )
    if change.body:
        check_size(change.body.content)
    # A title that was taken from the body follows the body, or it would state the old fact.
    kept_title = "" if previous.title == title_from(previous.body) else previous.title
    revision = new_revision(
        access.actor,
        note_id=note.id,
        previous=previous,
        title=kept_title if change.title is None else change.title,
        body=change.body.apply(previous.body) if change.body else previous.body,
        properties=previous.properties if change.properties is None else change.properties,
        labels=_merged_labels(access, note, change.labels),
        now=timezone.now(),
    )
    if _content(revision) == _content(previous):
        return PreparedChange(previous, previous, None, change.idempotency_key)
    findings = Findings.of(revision)
    lapsed = IN_THE_TEXT & ~findings.concerns
    # A person who rewrites the note has dealt with what an agent did to it.
    if not access.actor.is_agent and (change.body or change.labels.keys() - {"protected"}):
        lapsed |= Concern.CHANGES_OTHERS_NOTE
    return PreparedChange(
        previous,
        revision,
        passage_change(previous, revision),
        change.idempotency_key,
        raised=findings.since(previous).concerns & ~change.vouched_for,
        lapsed=lapsed,
    )


def require_revision(seen: Seen, current: Revision) -> None:
    seen.require(
        current.number,
        otherwise="Nothing was done, because the note was changed meanwhile. "
        f"Its newest revision is now {current.number}.",
    )


def store_change(access: Access, note: Note, prepared: PreparedChange) -> Revision:
    """The caller holds the space's lock, and has set `note.version`."""
    revision = prepared.revision
    if prepared.passages is None:
        remember_results(access.actor, [(prepared.idempotency_key, revision)])
        return revision
    write = Write(
        action=Proposal.Action.EDIT,
        space_id=note.space_id,
        note_class=note.note_class,
        revision=revision,
        key=prepared.idempotency_key,
        affected=[note.id, *_newly_retired(prepared.previous, revision)],
        concerns=prepared.raised,
    )
    oversee(access, [write])
    flag(access, note, raised=write.concerns, lapsed=prepared.lapsed)
    revision.save(force_insert=True)
    note.current = revision
    note.save(update_fields=["current", "version", "flags", "flagged_by"])
    prepared.passages.store(note.id)
    remember_results(access.actor, [(prepared.idempotency_key, revision)])
    chain.append(
        events.NOTE_EDITED,
        actor=access.actor,
        data={"revisions": [commitment(revision, note.space_id)]},
    )
    return revision


def writable_note(access: Access, note_id: UUID, *, trashed: bool | None) -> Note:
    note = access.note(note_id, trashed=trashed)
    access.require_write(access.space_by_id(note.space_id))
    return note


def lock_note(access: Access, note_id: UUID, *, trashed: bool | None) -> Note:
    if access.end_user:  # Their erasure leaves a project's note, so its lock would not stop this.
        hold_end_user(access.actor)
    version = advance(writable_note(access, note_id, trashed=trashed).space_id)
    # Read again: another writer may have changed it while this one waited for the lock.
    note = access.note(note_id, trashed=trashed)
    note.version = version
    return note


def _merged_labels(access: Access, note: Note, given: Labels) -> Labels:
    before = labels_of(note.current)
    merged = before | given
    if "supersedes" in given:
        added = [target for target in given["supersedes"] if target not in before["supersedes"]]
        if added:
            check_supersedes(access, added, space_id=note.space_id)
            refuse_cycle(indexed_notes(access, note.space_id), note.id, added)
        # The editor cannot have meant to drop links that they cannot see.
        seen = readable_among(access, before["supersedes"])
        kept = [
            each for each in before["supersedes"] if each not in seen or each in given["supersedes"]
        ]
        merged["supersedes"] = [*kept, *added]
    return merged


def _newly_retired(before: Revision, after: Revision) -> list[UUID]:
    """A note retires others from its `occurred_at` on, so moving that affects them all."""
    unaffected = before.supersedes if before.occurred_at == after.occurred_at else []
    return [UUID(each) for each in after.supersedes if each not in unaffected]


def _content(revision: Revision) -> tuple[object, ...]:
    return revision.title, revision.body, revision.properties, labels_of(revision)
