"""Answers "why not this note?" for a note that was not among a past recall's candidates.

Such a note left no trace, so the filter stage is run again on its labels as they were then.
"""

import json
from datetime import datetime

from audit.models import Entry
from memory import events
from memory.access import Access
from memory.index.cache import readable_corpus
from memory.index.embedder import current_embedder
from memory.index.table import NoteFacts, NoteTable
from memory.inspector.causes import Absence, Cause
from memory.inspector.past_recall import PastRecall
from memory.models import Note, Revision
from memory.recall.explanations import KeptCandidate
from memory.recall.filtering import REASONS, screen
from memory.recall.outcomes import Reason
from memory.recall.pipeline import examine
from memory.recall.ranking import shortlist_size

_PASSED_THE_FLOOR = (None, Reason.RANK, Reason.BUDGET)


def written_after(past: PastRecall, note: Note) -> bool:
    # The space's version is exact, even for a note written while the recall waited for the judge.
    if past.kept and note.space_id in past.kept.versions:
        return note.position > past.kept.versions[note.space_id]
    return note.created_at > past.time


def reconstruct(access: Access, past: PastRecall, note: Note) -> tuple[Cause, KeptCandidate]:
    """The cause, and what else can be told. Scores are today's, and need the query."""
    unscored = KeptCandidate(note.id)
    if written_after(past, note):
        return Reason.FUTURE, unscored
    then = _revision_at(note, past.time)
    if absence := _absence(access, past, note, then):
        return absence, unscored

    successor = _successor_at(access, note, past.time)
    table = NoteTable.of([_facts(each) for each in (then, successor) if each])
    verdict = REASONS[screen(table, past.question.filters, past.time, in_the_past=True).item(0)]
    found = _scored_again(access, past, note) if then == note.current else unscored
    found = found._replace(
        revision=then.number, kind=then.kind, successor_id=successor.note_id if successor else None
    )
    if verdict:
        return verdict, found._replace(nuance=None)
    return Reason.RANK if found.nuance else _why_unranked(past, found), found


def _absence(access: Access, past: PastRecall, note: Note, then: Revision) -> Absence | None:
    if past.data["settings"]["space_id"] not in (None, str(note.space_id)):
        return Absence.SPACE
    if past.kept:
        access = access.narrowed(clearance=past.kept.clearance, space_ids=past.kept.versions)
    if not access.may_read(note.space_id, then.classification):
        return Absence.ACCESS
    moves = Entry.objects.filter(
        log_id=past.entry.log_id,
        event__in=[events.NOTE_TRASHED.name, events.NOTE_RESTORED.name],
        seq__gt=past.entry.seq,
        row__contains=str(note.id),
    )
    next_move = moves.order_by("seq").values_list("event", flat=True).first()
    return Absence.TRASH if next_move == events.NOTE_RESTORED.name else None


def _why_unranked(past: PastRecall, found: KeptCandidate) -> Cause:
    """The note passed the filters. Either it was not relevant, or the shortlist was full."""
    if past.kept is None or past.lacks_text_filter:
        return Absence.UNKNOWN
    shortlist = [
        each
        for each in past.candidates
        if each.reason in _PASSED_THE_FLOOR and (each.relevant or not each.brought_along)
    ]
    if any(not each.relevant for each in shortlist):
        return Reason.RANK  # The closest notes stood in, so there was no floor.
    had_room = len(shortlist) < shortlist_size(past.question)
    return Reason.IRRELEVANT if had_room or found.relevant is False else Reason.RANK


def _scored_again(access: Access, past: PastRecall, note: Note) -> KeptCandidate:
    if past.question.query:
        outcome = examine(
            access=access,
            question=past.question,
            also=[note.id],
            now=past.time,
            in_the_past=True,
        )
        for each in outcome.candidates:
            if each.note_id == note.id:
                return KeptCandidate(
                    note.id,
                    score=each.score,
                    keyword=each.keyword,
                    vector=each.vector,
                    relevant=each.relevant,
                    words=each.words,
                    nuance=each.nuance if each.is_copy else None,
                )
    return KeptCandidate(note.id)


def _revision_at(note: Note, moment: datetime) -> Revision:
    earlier = note.revisions.filter(created_at__lte=moment).order_by("-number")
    return earlier.first() or note.revisions.get(number=1)


def _successor_at(access: Access, note: Note, moment: datetime) -> Revision | None:
    slug = access.space_by_id(note.space_id).slug
    table = readable_corpus(access, slug, current_embedder()).notes
    row = table.row_of(note.id)
    if row is None or (successor_row := table.successor_of(row)) is None:
        return None
    successor = (
        access.notes().filter(id=table.note_id(successor_row), created_at__lte=moment).first()
    )
    return _revision_at(successor, moment) if successor else None


def _facts(revision: Revision) -> NoteFacts:
    return NoteFacts(
        note_id=revision.note_id.hex,
        revision_id=revision.id.hex,
        occurred_at=str(revision.occurred_at),
        kind=revision.kind,
        note_class=revision.note.note_class,
        category=revision.category,
        tags=json.dumps(revision.tags),
        supersedes=json.dumps(revision.supersedes),
        expires_at=str(revision.expires_at) if revision.expires_at else None,
    )
