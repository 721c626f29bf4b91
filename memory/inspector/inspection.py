"""Runs a question through the real stages for a person to look at. It never calls the judge."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit import chain
from heartwood.errors import Invalid, NotFound
from heartwood.models import Membership
from memory import events
from memory.access import Access, access_for_member
from memory.authentication import access_for_token
from memory.inspector.board import Board, BoardNote, row_for
from memory.inspector.causes import Absence, describe_cause
from memory.inspector.suggestions import Wanted, age_in_days, suggest, too_old_from
from memory.models import Note, Token
from memory.recall.codec import without_text
from memory.recall.outcomes import Candidate, Outcome
from memory.recall.pipeline import examine
from memory.recall.question import Filters, Question

MAX_NEEDED = 20
MAX_MATCHES = 5


@dataclass(frozen=True)
class Inspection:
    """`matches` are the notes that `find` found, besides those already on the board."""

    board: Board
    matches: list[Candidate]


def asker_access(
    membership: Membership, token: Token | None, end_user_id: UUID | None = None
) -> Access:
    """An agent's rights never exceed its owner's, so its owner may see all that it finds."""
    if token is None:
        return access_for_member(membership, end_user_id)
    if (token.organization_id, token.owner_id) != (membership.organization_id, membership.user_id):
        raise NotFound.about("asker", "You have no such agent.")
    return access_for_token(token, end_user_id)


def needed_notes(viewer: Access, note_ids: Collection[UUID]) -> dict[UUID, Note]:
    """An ID that the viewer may not read is passed over, like one that does not exist."""
    if len(note_ids) > MAX_NEEDED:
        raise Invalid.about("needed", f"Mark at most {MAX_NEEDED} notes as needed.")
    notes = viewer.notes(trashed=None).select_related("current").defer("current__body")
    return notes.order_by("created_at").in_bulk(note_ids)


def inspect_question(
    *,
    membership: Membership,
    token: Token | None,
    question: Question,
    needed_ids: Collection[UUID] = (),
    find: str = "",
    end_user_id: UUID | None = None,
) -> Inspection:
    """Its chain row names the end user, if any, whose memory it reads."""
    viewer = access_for_member(membership, end_user_id)
    asker = asker_access(membership, token, end_user_id)
    require_space(asker, question)
    board = _board(viewer, asker, question, needed_notes(viewer, needed_ids))
    listed = [row.note_id for row in board.rows]
    found = _find(viewer, find) if find else []
    matches = [each for each in found if each.note_id not in listed][:MAX_MATCHES]
    with transaction.atomic():
        chain.append(
            events.RECALL_INSPECTED,
            actor=viewer.actor,
            data={
                "as_token_id": str(token.id) if token else None,
                "settings": without_text(question, asker),
                "note_ids": [str(each) for each in (*listed, *(m.note_id for m in matches))],
            },
        )
    return Inspection(board, matches)


def require_space(asker: Access, question: Question) -> None:
    if question.filters.space not in (None, *(space.slug for space in asker.spaces)):
        raise Invalid.about("space", "This agent may not read that space.")


def absence_of(note: Note, asker: Access) -> Absence:
    """Why a note that was asked for never reached the stages."""
    if note.trashed_at:
        return Absence.TRASH
    return Absence.SPACE if asker.notes().filter(id=note.id).exists() else Absence.ACCESS


def _board(viewer: Access, asker: Access, question: Question, needed: dict[UUID, Note]) -> Board:
    now = timezone.now()

    @cache
    def run(asked: Question, also: tuple[UUID, ...]) -> Outcome:
        return examine(access=asker, question=asked, also=also, now=now)

    def fix_for(note: Note, start: Question = question) -> Question | None:
        also = tuple(needed | {note.id: note})
        wanted = Wanted(note.id, note.current.tags)
        return suggest(start, wanted, run=lambda asked: run(asked, also), now=now)

    def with_ageing(row: BoardNote, note: Note) -> BoardNote:
        ends = too_old_from(note.current.occurred_at, row.fix or question, now)
        if not (row.fix and ends):
            return replace(row, too_old_from=ends)
        any_age = replace(question, filters=replace(question.filters, max_age_days=None))
        return replace(row, fix_ends=ends, lasting_fix=fix_for(note, any_age))

    outcome = run(question, tuple(needed))
    to_fix = dict(needed)
    if not needed and (best := outcome.best_match) and best.reason:
        to_fix = needed_notes(viewer, [best.note_id])

    rows = []
    for each in outcome.candidates:
        fix = fix_for(to_fix[each.note_id]) if each.reason and each.note_id in to_fix else None
        rows.append(row_for(each, outcome, now=now, needed=each.note_id in needed, fix=fix))
    listed = {row.note_id for row in rows}
    for note in (note for note in needed.values() if note.id not in listed):
        absence = absence_of(note, asker)
        fix = fix_for(note) if absence is Absence.SPACE else None
        rows.append(_absent_row(viewer, note, absence, question, now, fix))
    rows = [with_ageing(row, to_fix[row.note_id]) if row.note_id in to_fix else row for row in rows]
    return Board(outcome, rows)


def _absent_row(
    viewer: Access,
    note: Note,
    absence: Absence,
    question: Question,
    now: datetime,
    fix: Question | None,
) -> BoardNote:
    return BoardNote(
        note_id=note.id,
        title=note.current.title,
        space=viewer.space_by_id(note.space_id).slug,
        kind=note.current.kind,
        age_days=age_in_days(note.current.occurred_at, question, now),
        cause=absence,
        detail=describe_cause(absence, question, note),
        needed=True,
        fix=fix,
    )


def _find(viewer: Access, words: str) -> list[Candidate]:
    """Whatever matches, retired and expired notes too: those are what people look for here."""
    question = Question(query=words, filters=Filters(include_superseded=True), budget_words=None)
    return [each for each in examine(access=viewer, question=question).candidates if each.relevant]
