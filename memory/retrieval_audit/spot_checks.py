"""Asks open blind spots again. Nothing here is recorded as a call, or sent to the judge."""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice
from uuid import UUID

from django.conf import settings
from django.db.models import BigIntegerField, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from audit.models.retrieval import Ask, AuditedTool, BlindSpot, Hit, Status, Variant
from audit.retrieval.spots import end_users_misses, is_rejected, own_spot, record_check
from heartwood.actor import Actor
from heartwood.errors import NotFound, Unauthenticated
from heartwood.turns import rows_in_turn
from heartwood.unicode import normalized
from memory.access import Access, for_end_user
from memory.authentication import access_for_token
from memory.models import Grant, Note, Token
from memory.recall.capture import hit_of, lead_of, opened_hit
from memory.recall.codec import question_from
from memory.recall.outcomes import Evidence, Outcome, Reason, Support
from memory.recall.pipeline import examine
from memory.recall.question import Question
from memory.recall.support import is_doubtful
from memory.retrieval_audit.allowance import Allowance
from memory.retrieval_audit.near_notes import came_close
from memory.retrieval_audit.second_look import BELOW_THE_CUT, look_again

ALLOWANCE = Allowance(share=0.25)
SPOTS_A_TURN = 100
ASKERS_A_SPOT = 3
RECENT_VARIANTS = 50
# A raised clearance, or a note's date arriving, changes an answer although no note changed.
CHECK_ANYWAY_AFTER = timedelta(hours=6)

OTHER_SPACE = "space"
# With any other reason, a note that would have answered was left out.
_MERELY_NEAR = ("", BELOW_THE_CUT, Reason.IRRELEVANT, Reason.RANK)
# Stands for an end user who has no memory.
_NEWCOMER = UUID(int=0)


@dataclass(frozen=True)
class _Answer:
    found: bool
    lead: Hit | None


def recheck_due() -> None:
    """Check a few spots whose owner's notes have changed, one organization's after another's."""
    if not settings.RETRIEVAL_AUDIT:
        return
    due = _with_version(BlindSpot.objects.filter(status=Status.OPEN, watched=True)).filter(
        ~Q(checked_version=F("version")) | Q(checked_at__lt=timezone.now() - CHECK_ANYWAY_AFTER)
    )
    longest_first = F("checked_at").asc(nulls_first=True)
    spots = rows_in_turn(due, tenant="trail__organization", order=longest_first, limit=SPOTS_A_TURN)
    for spot in ALLOWANCE.ration(spots):
        _recheck(spot)


def recheck_now(*, actor: Actor, spot_id: UUID) -> BlindSpot:
    """For an owner who has just made a fix, and should not wait for the spot's turn."""
    chosen = BlindSpot.objects.filter(id=own_spot(actor, spot_id).id, status=Status.OPEN)
    for spot in _with_version(chosen):
        _recheck(spot)
    return own_spot(actor, spot_id)


def _with_version(spots: QuerySet[BlindSpot]) -> QuerySet[BlindSpot]:
    """Adds `version`, which moves whenever a note changes in a space that the owner may read."""
    grants = Grant.objects.filter(
        membership__organization=OuterRef("trail__organization"),
        membership__user=OuterRef("trail__owner"),
    )
    total = grants.values("membership").annotate(total=Sum("space__version")).values("total")
    return spots.annotate(version=Coalesce(Subquery(total), 0, output_field=BigIntegerField()))


def _recheck(spot: BlindSpot) -> None:
    """It is resolved once every agent that still may ask gets a strong answer."""
    version: int = spot.version  # type: ignore[attr-defined]
    real = _standing_answers(spot)
    answer = next((_Answer(True, hit) for hit in real.values()), None)
    for token, access, variant in islice(_askers(spot, answered=real), ASKERS_A_SPOT):
        if variant.end_user_id:
            answer = _ask_for_end_users(token, access, variant, spot)
        else:
            answer = _ask_again(access, variant, spot)
        if not answer.found:
            break
    if answer is None:
        record_check(spot, version=version, found=False, lead=spot.lead, watched=False)
    else:
        record_check(spot, version=version, found=answer.found, lead=answer.lead)


def _standing_answers(spot: BlindSpot) -> dict[str, Hit]:
    """A real answer counts only while its note is as it was."""
    notes = Note.objects.filter(id__in=[hit["note_id"] for hit in spot.answers.values()])
    live = notes.filter(trashed_at=None).values_list("id", "current__number")
    revisions = {str(note_id): number for note_id, number in live}
    return {
        token_id: hit
        for token_id, hit in spot.answers.items()
        if revisions.get(hit["note_id"]) == hit["revision"]
    }


def _askers(
    spot: BlindSpot, *, answered: Container[str]
) -> Iterator[tuple[Token, Access, Variant]]:
    """Each live token's latest query and latest title, with the token's rights as they are now.

    A token that has since had a real answer, perhaps with wider settings, is not asked for.
    Apps come first, since the owner's other agents may be answered by notes that no app reads.
    """
    latest: dict[tuple[UUID, bool], Variant] = {}
    for variant in spot.variants.order_by("-time")[:RECENT_VARIANTS]:
        if str(variant.token_id) not in answered or variant.tool == AuditedTool.OPEN:
            latest.setdefault((variant.token_id, variant.tool == AuditedTool.OPEN), variant)
    tokens = Token.objects.in_bulk({variant.token_id for variant in latest.values()})
    for variant in sorted(latest.values(), key=lambda variant: variant.end_user_id is None):
        token = tokens.get(variant.token_id)
        if variant.end_user_id and not (token and token.is_live):
            token = _replacement(variant.end_user_id, spot)
        if token:
            with suppress(Unauthenticated):
                yield token, access_for_token(token), variant


def _replacement(end_user_id: UUID, spot: BlindSpot) -> Token | None:
    """End users belong to the app, so its newest token asks in place of one that has ended."""
    tokens = Token.objects.filter(
        app__end_users=end_user_id, owner=spot.trail.owner_id, revoked_at=None
    )
    return next((token for token in tokens.order_by("-created_at") if token.is_live), None)


def _ask_for_end_users(token: Token, app: Access, variant: Variant, spot: BlindSpot) -> _Answer:
    """Shared knowledge answers them all. Their own memories do only if each of them is asked."""
    shared = _ask_again(for_end_user(app, _NEWCOMER, None, None), variant, spot)
    are_few = spot.end_users <= ASKERS_A_SPOT
    if shared.found or (shared.lead and not are_few):
        return shared
    own = []
    for ask in _latest_of_each_end_user(spot) if are_few else [variant]:
        with suppress(Unauthenticated):  # They are erased, or another app's.
            own.append(_ask_again(access_for_token(token, ask.end_user_id), ask, spot))
    if are_few and own and all(each.found for each in own):
        return _Answer(True, None)
    left_out = (each.lead for each in own if each.lead and each.lead["reason"] not in _MERELY_NEAR)
    return _Answer(False, shared.lead or next(left_out, None))


def _latest_of_each_end_user(spot: BlindSpot) -> Iterator[Ask]:
    misses = end_users_misses(spot.id)
    for end_user_id in misses.values_list("end_user_id", flat=True).distinct():
        yield from misses.filter(end_user_id=end_user_id).order_by("-time")[:1]


def _ask_again(access: Access, ask: Ask, spot: BlindSpot) -> _Answer:
    question = question_from(ask.query, ask.settings)
    try:
        if ask.tool == AuditedTool.OPEN:
            answer = _open_again(access, question)
            return (
                _Answer(False, answer.lead)
                if answer.lead and is_rejected(spot, answer.lead)
                else answer
            )
        return _recall_again(access, question, spot)
    except NotFound:  # The token may no longer read the space that it named.
        return _Answer(False, None)


def _recall_again(access: Access, question: Question, spot: BlindSpot) -> _Answer:
    outcome = examine(access=access, question=question)
    if outcome.evidence is Evidence.FOUND:
        return _judge_results(access, outcome, spot)
    if question.filters.space and outcome.evidence is Evidence.MISSING and not outcome.dropped:
        everywhere = replace(question, filters=replace(question.filters, space=None))
        wider = examine(access=access, question=everywhere)
        if wider.best_match and wider.best_match.space != question.filters.space:
            return _Answer(False, _elsewhere(hit_of(wider.best_match, wider)))
    return _Answer(False, lead_of(outcome) or came_close(outcome))


def _judge_results(access: Access, outcome: Outcome, spot: BlindSpot) -> _Answer:
    """As a real call's line would be: strong, and still so after a second look if in doubt."""
    hits = [hit_of(each, outcome) for each in outcome.results]
    kept = [hit for hit in hits if not is_rejected(spot, hit)]
    is_strong = outcome.support is Support.STRONG
    if not kept:
        return _Answer(False, hits[0])
    if is_doubtful(outcome) or kept[0] != hits[0]:
        ids = [UUID(hit["note_id"]) for hit in kept]
        look = look_again(access, outcome.question, ids, asked_at=timezone.now())
        if look and is_strong and look.answers:
            return _Answer(True, kept[0] if look.found_better else look.lead)
        if look:
            is_turned_down = is_rejected(spot, look.lead)
            return _Answer(False, hits[0] if is_turned_down else look.lead)
    return _Answer(is_strong and kept[0] == hits[0], hits[0])


def _open_again(access: Access, question: Question) -> _Answer:
    scope = {space.id for space in access.spaces_to_read(question.filters.space)}
    spellings = {normalized(form, question.query) for form in ("NFC", "NFD")}
    named = Q(current__title__in={question.query, *spellings})
    with suppress(ValueError):
        named |= Q(id=UUID(question.query))
    notes = access.notes().filter(named).select_related("current__note")
    if note := notes.filter(space_id__in=scope).first():
        return _Answer(True, opened_hit(note.current))
    if note := notes.first():
        return _Answer(False, _elsewhere(opened_hit(note.current)))
    # However well a note matches, only its exact title opens it.
    outcome = examine(access=access, question=question)
    best = outcome.best_match
    if best:
        return _Answer(False, hit_of(best, outcome, Reason.IRRELEVANT))
    return _Answer(False, lead_of(outcome) or came_close(outcome))


def _elsewhere(hit: Hit) -> Hit:
    return hit | {"reason": OTHER_SPACE, "detail": "in another space"}
