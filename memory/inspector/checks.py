"""Recall checks: saved questions that must keep bringing their needed notes into the context."""

import hashlib
import json
import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor
from heartwood.errors import Conflict, Invalid, NotFound, Unauthenticated
from heartwood.models import Membership
from heartwood.seen import ANYTHING, Seen
from heartwood.turns import in_turn
from memory import events
from memory.access import Access, access_for_member
from memory.accounts.organizations import lock_organization
from memory.index.embedder import current_embedder
from memory.inspector.causes import Absence, Cause, describe_cause
from memory.inspector.inspection import absence_of, asker_access, needed_notes, require_space
from memory.models import CheckState, NeededNote, Note, RecallCheck, Token
from memory.recall.codec import asks_in_lost_space, question_from, without_text
from memory.recall.confirmations import latest_confirmation
from memory.recall.pipeline import examine
from memory.recall.question import Question

MAX_CHECKS_A_MEMBER = 500
TAG_SEPARATOR = "\x1f"
# Notes age and expire without being written to.
RUN_AT_LEAST_EVERY = timedelta(hours=1)


@dataclass(frozen=True)
class CheckRun:
    """`check` has the new state. `misses` are the needed notes that were dropped, and why."""

    check: RecallCheck
    misses: list[tuple[Note, str]]


def own_checks(membership: Membership) -> QuerySet[RecallCheck]:
    return RecallCheck.objects.filter(
        organization_id=membership.organization_id, owner_id=membership.user_id
    )


def own_check(membership: Membership, check_id: UUID) -> RecallCheck:
    try:
        return own_checks(membership).get(id=check_id)
    except RecallCheck.DoesNotExist:
        raise NotFound("You have no such check.") from None


def question_of(check: RecallCheck, access: Access) -> Question:
    tags = check.tags.split(TAG_SEPARATOR) if check.tags else []
    settings = check.settings | {"category": check.category, "tags": tags}
    return question_from(check.query, settings, access)


def definition_of(check: RecallCheck) -> str:
    """A digest of all that its owner chose."""
    needed = sorted(_needed_ids(check))
    chosen = [check.token_id, check.query, check.category, check.tags, check.settings, needed]
    return hashlib.sha256(json.dumps(chosen, default=str, sort_keys=True).encode()).hexdigest()


def save_check(
    *,
    membership: Membership,
    token: Token | None,
    question: Question,
    needed_ids: Collection[UUID],
    check_id: UUID | None = None,
    seen: Seen = ANYTHING,
) -> RecallCheck:
    """Save and run a check. It replaces `check_id`, or else one that is the very same."""
    viewer, asker = access_for_member(membership), asker_access(membership, token)
    require_space(asker, question)
    notes = list(needed_notes(viewer, needed_ids).values())
    if not notes:
        raise Invalid.about("needed", "Mark at least one note as needed first.")
    asks = {
        "token": token,
        "query": question.query,
        "category": question.filters.category,
        "tags": TAG_SEPARATOR.join(question.filters.tags),
        "settings": without_text(question, asker),
    }
    check = RecallCheck(
        organization_id=membership.organization_id, owner_id=membership.user_id, **asks
    )
    causes = _run(check, asker, notes)

    mine = own_checks(membership)
    try:
        with transaction.atomic():
            lock_organization(membership.organization_id)
            if replaced := mine.filter(id=check_id).first() if check_id else None:
                seen.require(
                    definition_of(replaced),
                    otherwise="Not saved: this check was changed meanwhile. "
                    "Open it again from Checks, or save yours as a new one.",
                )
            else:
                needed = {note.id for note in notes}
                alike = mine.filter(**asks).prefetch_related("needs")
                replaced = next((each for each in alike if _needed_ids(each) == needed), None)
            if replaced:
                check.id, check.created_at = replaced.id, replaced.created_at
                replaced.delete()
            elif mine.count() >= MAX_CHECKS_A_MEMBER:
                raise Invalid(f"You have {MAX_CHECKS_A_MEMBER} checks already. Delete one first.")
            check.save(force_insert=True)
            NeededNote.objects.bulk_create(
                NeededNote(recall_check=check, note=note, reason=causes.get(note.id, ""))
                for note in notes
            )
            chain.append(
                events.CHECK_SAVED,
                actor=viewer.actor,
                data={"check_id": str(check.id), "note_ids": [str(note.id) for note in notes]},
            )
    except IntegrityError:
        raise Conflict("The check or one of its notes changed meanwhile. Save it again.") from None
    return check


@transaction.atomic
def delete_check(*, membership: Membership, check_id: UUID) -> None:
    own_check(membership, check_id).delete()
    actor = Actor.person(membership)
    chain.append(events.CHECK_DELETED, actor=actor, data={"check_id": str(check_id)})


def run_checks(checks: QuerySet[RecallCheck]) -> Iterator[CheckRun]:
    """Run each check under its asker's rights as they are now. No chain row, and no judge."""
    in_order = checks.select_related("token", "owner", "organization").order_by(
        "organization__slug", "owner__username", "token_id", "created_at"
    )
    for check, asker in _with_askers(in_order):
        yield _run_again(check, asker)


def run_stale_checks() -> Iterator[CheckRun]:
    """One organization's after another's, and of each the one that has waited longest."""
    ids = list(RecallCheck.objects.values_list("organization_id", flat=True).distinct())
    return in_turn(map(_run_stale_checks_of, random.sample(ids, len(ids))))


def _run_stale_checks_of(organization_id: UUID) -> Iterator[CheckRun]:
    checks = RecallCheck.objects.filter(organization_id=organization_id)
    slim = checks.select_related("token").defer("query", "tags", "settings", "met_note_ids")
    for check, asker in _with_askers(slim.order_by("ran_at")):
        if _is_stale(check, _digest(asker)) and (whole := checks.filter(id=check.id).first()):
            yield _run_again(whole, asker)


def stale_among(checks: Iterable[RecallCheck]) -> set[UUID]:
    """Those whose last result may no longer hold."""
    return {check.id for check, asker in _with_askers(checks) if _is_stale(check, _digest(asker))}


def _needed_ids(check: RecallCheck) -> set[UUID]:
    return {need.note_id for need in check.needs.all()}


def _with_askers(checks: Iterable[RecallCheck]) -> Iterator[tuple[RecallCheck, Access | None]]:
    askers: dict[object, Access | None] = {}
    for check in checks:
        if (who := (check.organization_id, check.owner_id, check.token_id)) not in askers:
            askers[who] = _asker_of(check)
        yield check, askers[who]


def _asker_of(check: RecallCheck) -> Access | None:
    membership = Membership.objects.filter(
        organization_id=check.organization_id, user_id=check.owner_id, user__is_active=True
    ).first()
    try:
        return asker_access(membership, check.token) if membership else None
    except Unauthenticated:
        return None


def _digest(asker: Access | None) -> str:
    """Changes whenever anything but the time could change a run's outcome."""
    if asker is None:
        return ""
    embedder = current_embedder()
    spaces = [f"{space.id} {space.version} {space.epoch}" for space in asker.spaces]
    parts = [str(int(asker.actor.clearance)), embedder.id if embedder else "", *spaces]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def _is_stale(check: RecallCheck, digest: str) -> bool:
    is_old = abs(timezone.now() - check.ran_at) > RUN_AT_LEAST_EVERY
    return check.ran_against != digest or (is_old and check.state != CheckState.STOPPED)


def _run(check: RecallCheck, asker: Access | None, notes: Sequence[Note]) -> dict[UUID, Cause]:
    """Set the check's state, and return why each dropped note was dropped."""
    check.ran_at, check.ran_against = timezone.now(), _digest(asker)
    if asker is None:
        check.state = CheckState.STOPPED
        return {}
    question = question_of(check, asker)
    causes: dict[UUID, Cause]
    if asks_in_lost_space(check.settings, question):
        causes = dict.fromkeys((note.id for note in notes), Absence.ACCESS)
    else:
        as_of = question.filters.as_of
        standing = {note.id: latest_confirmation(asker, note, as_of=as_of) for note in notes}
        also = list({each.id for each in standing.values()})
        outcome = examine(access=asker, question=question, also=also)
        met = {str(each.note_id) for each in (*outcome.results, *outcome.dropped)}
        check.met_note_ids = sorted(met.union(check.met_note_ids))
        reasons = {
            each.note_id: None if outcome.gives(each) else each.reason
            for each in outcome.candidates
        }
        causes = {
            needed_id: cause
            for needed_id, note in standing.items()
            if (cause := reasons[note.id] if note.id in reasons else absence_of(note, asker))
        }
    check.state = CheckState.FAILING if causes else CheckState.PASSING
    return causes


def _run_again(check: RecallCheck, asker: Access | None) -> CheckRun:
    needs = list(check.needs.select_related("note__current").defer("note__current__body"))
    as_read = RecallCheck.objects.filter(id=check.id, ran_at=check.ran_at)
    causes = _run(check, asker, [need.note for need in needs])
    for need in needs:
        need.reason = causes.get(need.note_id, "")
    with transaction.atomic():
        # Only updates, so a check that was erased, replaced or run meanwhile stays as it is.
        if as_read.update(
            state=check.state,
            ran_at=check.ran_at,
            ran_against=check.ran_against,
            met_note_ids=check.met_note_ids,
        ):
            NeededNote.objects.bulk_update(needs, ["reason"])
    if asker is None:
        return CheckRun(check, [])
    question = question_of(check, asker)
    missed = [need.note for need in needs if need.reason]
    return CheckRun(
        check, [(note, describe_cause(causes[note.id], question, note)) for note in missed]
    )
