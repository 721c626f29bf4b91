"""Explains a past recall, under the caller's rights as they are now."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction

from audit import chain
from judge.records import record_for_recall
from memory import events
from memory.access import Access
from memory.inspector.causes import Absence, Cause, describe_cause
from memory.inspector.non_candidates import reconstruct, written_after
from memory.inspector.past_recall import PastRecall, find_own_recall
from memory.models import Note
from memory.recall.explanations import KeptCandidate
from memory.recall.outcomes import Reason

CHAIN_ONLY = (
    "This recall's details were removed by retention or erasure. Only what the audit chain holds "
    "is shown: the settings, the results and the dropped notes that the reply named."
)
NO_QUERY = "The query was not kept: the retrieval audit was off, or its line is gone."
SCORED_AGAIN = "That note was not a candidate, so its scores were computed now."


@dataclass(frozen=True, kw_only=True)
class ExplainedNote:
    """`title` is today's. `position` counts from 1 among the results that are shown."""

    found: KeptCandidate
    title: str
    cause: Cause | None
    detail: str | None
    position: int | None
    written_after: bool
    changed_after: bool


@dataclass(frozen=True, kw_only=True)
class Explained:
    past: PastRecall
    candidates: list[ExplainedNote]
    note: ExplainedNote | None
    judge: dict[str, Any] | None
    warnings: list[str]


def explain_recall(*, access: Access, recall_id: UUID, note_id: UUID | None = None) -> Explained:
    past = find_own_recall(access, recall_id)
    notes = _named_notes(access, past)
    shown = [each for each in past.candidates if _may_show(each, notes)]
    order = [each for each in past.result_ids if each in notes and not notes[each].trashed_at]
    explained = {each.note_id: _explain(past, each, each.reason, notes, order) for each in shown}

    warnings = list(_warnings(past))
    if note_id and note_id not in explained:
        notes[note_id] = note = access.note(note_id)
        cause, found = _outside_the_list(access, past, note)
        if found.successor_id:
            notes[found.successor_id] = access.note(found.successor_id)
        explained[note_id] = _explain(past, found, cause, notes, order)
        if found.score is not None:
            warnings.append(SCORED_AGAIN)

    judged = record_for_recall(
        organization_id=access.actor.organization_id,
        recall_id=recall_id,
        readable={note.id for note in notes.values() if not note.trashed_at},
    )
    with transaction.atomic():
        chain.append(
            events.RECALL_EXPLAINED,
            actor=access.actor,
            ref=recall_id,
            data={"note_ids": [str(each) for each in explained]},
        )
    return Explained(
        past=past,
        candidates=list(explained.values()),
        note=explained[note_id] if note_id else None,
        judge=judged,
        warnings=warnings,
    )


def _named_notes(access: Access, past: PastRecall) -> dict[UUID, Note]:
    ids = {id_ for each in past.candidates for id_ in (each.note_id, each.successor_id) if id_}
    notes = access.notes(trashed=None).select_related("current").defer("current__body")
    return notes.in_bulk(ids)


def _may_show(found: KeptCandidate, notes: Mapping[UUID, Note]) -> bool:
    """Even the word "superseded" would hint at a successor that may no longer be read."""
    note = notes.get(found.note_id)
    return bool(note and not note.trashed_at and found.successor_id in (None, *notes))


def _outside_the_list(access: Access, past: PastRecall, note: Note) -> tuple[Cause, KeptCandidate]:
    if any(each.note_id == note.id for each in past.candidates):
        return Absence.UNKNOWN, KeptCandidate(note.id)
    return reconstruct(access, past, note)


def _explain(
    past: PastRecall,
    found: KeptCandidate,
    cause: Cause | None,
    notes: Mapping[UUID, Note],
    order: list[UUID],
) -> ExplainedNote:
    note = notes[found.note_id]
    is_new = cause is Reason.FUTURE and found.revision is None and written_after(past, note)
    successor = notes.get(found.successor_id) if found.successor_id else None
    successor_title = successor.current.title if successor and not successor.trashed_at else ""
    detail = cause and describe_cause(
        cause, past.question, note, nuance=found.nuance, kind=found.kind, successor=successor_title
    )
    newer = notes.get(found.newer_note_id) if found.newer_note_id else None
    if newer is None or newer.trashed_at:
        found = found._replace(newer_note_id=None)
    if found.revision is None:
        changed = note.current.number > 1 and note.current.created_at > past.time
    else:
        changed = note.current.number != found.revision
    return ExplainedNote(
        found=found,
        title=note.current.title,
        cause=cause,
        detail="written after the recall" if is_new else detail,
        position=order.index(note.id) + 1 if note.id in order else None,
        written_after=is_new,
        changed_after=changed and not is_new,
    )


def _warnings(past: PastRecall) -> Iterator[str]:
    if past.kept is None:
        yield CHAIN_ONLY
    elif not past.question.query:
        yield NO_QUERY
