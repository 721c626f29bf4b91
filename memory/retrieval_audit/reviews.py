"""Gives doubtful lines a second look. Nothing here is recorded as a call, or sent to the judge."""

import random
from collections.abc import Iterator
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from audit.models.retrieval import Line, Trail
from audit.retrieval.filing import file_second_look
from heartwood.errors import NotFound, Unauthenticated
from memory.authentication import access_for_token
from memory.models import Token
from memory.recall.codec import question_from
from memory.retrieval_audit.allowance import Allowance
from memory.retrieval_audit.filing import note_answers
from memory.retrieval_audit.gaps import Gaps
from memory.retrieval_audit.grouping import place_queries
from memory.retrieval_audit.private_hits import mark_private
from memory.retrieval_audit.second_look import Look, look_again

ALLOWANCE = Allowance(share=0.5)
# A line that has waited this long keeps its first verdict.
PATIENCE = timedelta(hours=1)
LAPSED_A_TURN = 2000
TRIES = 3


def review_due() -> None:
    due = Line.objects.filter(review_due=True)
    lapsed = due.filter(time__lt=timezone.now() - PATIENCE).values_list("id", flat=True)
    if ids := list(lapsed[:LAPSED_A_TURN]):
        Line.objects.filter(id__in=ids).update(review_due=False)
    for line in ALLOWANCE.ration(_claimed_in_turn()):
        _review(line)


def _claimed_in_turn() -> Iterator[Line]:
    """One organization after another, and in it some member's newest."""
    due = Line.objects.filter(review_due=True)
    while trails := list(due.values_list("trail__organization", "trail").distinct()):
        for trail_id in dict(random.sample(trails, len(trails))).values():
            line = due.filter(trail=trail_id).order_by("-time").first()
            if line and due.filter(id=line.id).update(review_due=False):
                yield line


def _review(line: Line) -> None:
    look = _look_at(line)
    is_lowered = look is not None and not look.answers and not line.missed
    if look and (is_lowered or line.missed or look.found_better):
        line.lead = look.lead
        mark_private([line])
        counts = is_lowered and Gaps().shows_one(line)
        for _ in range(TRIES):
            trail = Trail.objects.get(id=line.trail_id)
            place = place_queries(trail, [line.query])[line.query] if counts else None
            if file_second_look(trail, line.id, lead=line.lead, lowered=is_lowered, place=place):
                return
        Line.objects.filter(id=line.id).update(review_due=True)
    elif not line.missed:
        note_answers(line.trail, [line])


def _look_at(line: Line) -> Look | None:
    if (token := Token.objects.filter(id=line.token_id).first()) is None:
        return None
    returned = [UUID(hit["note_id"]) for hit in line.hits]
    question = question_from(line.query, line.settings)
    try:
        return look_again(
            access_for_token(token, line.end_user_id), question, returned, asked_at=line.time
        )
    except (Unauthenticated, NotFound):  # The token has since lost its rights, or that space.
        return None
