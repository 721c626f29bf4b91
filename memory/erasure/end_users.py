"""Erasing an end user, and letting go of those of whom nothing is kept.

An app may erase thousands, so this goes by indexes, and scans only the short queues.
"""

from dataclasses import asdict, replace
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from audit import chain
from audit.models.retrieval import Capture, Line
from audit.retrieval.erasure import count_spots_only_of, forget_end_user
from heartwood.actor import Actor, ActorKind
from heartwood.errors import Forbidden, NotFound
from heartwood.seen import ANYTHING, Seen
from judge.calls import outbox
from memory import events
from memory.access import end_users_of
from memory.erasure.erase import Counts, Erased, Preview, countable, delete_notes, state_of
from memory.erasure.sqlite_scrub import request_scrub, scrub
from memory.index.versions import advance
from memory.models import (
    DeliveryIndex,
    EndUser,
    Explanation,
    IdempotencyRecord,
    Note,
    Proposal,
    Revision,
)

# For this long after an erasure, a call is taken to have been sent before it.
LATE = timedelta(days=1)
EXPIRED_A_TURN = 500


def preview_end_user(*, actor: Actor, end_user: EndUser) -> Preview:
    _require_right(actor, end_user)
    notes = _countable(actor, end_user)
    return Preview(state=state_of(notes), notes=notes, counts=_count(end_user, notes))


def erase_end_user(*, actor: Actor, end_user: EndUser, seen: Seen = ANYTHING) -> Erased:
    """Call this outside a transaction. In a run of erasures, the scrub waits for the sweep."""
    counts = delete_end_user(actor=actor, end_user=end_user, seen=seen)
    return Erased(counts=counts, is_scrubbed=scrub(may_wait=True))


@transaction.atomic(durable=True)
def delete_end_user(*, actor: Actor, end_user: EndUser, seen: Seen = ANYTHING) -> Counts:
    """The erasure without its scrub."""
    # A stronger lock would deadlock with whoever holds their space, whose commit checks this key.
    if not list(EndUser.objects.filter(id=end_user.id).select_for_update(no_key=True).values("id")):
        raise NotFound.about("end_user", "This end user was erased meanwhile.")
    end_user.refresh_from_db()
    _require_right(actor, end_user)
    advance(end_user.id)
    counted = _countable(actor, end_user)
    seen.require(
        state_of(counted),
        otherwise="Nothing was erased, because the notes changed after the preview.",
    )
    notes = Note.objects.filter(space=end_user.id)
    shown, counts = _count(end_user, counted), _count(end_user, notes)
    note_ids, stand_in = list(notes.values_list("id", flat=True)), _stand_in_for(end_user)

    forget_end_user(end_user.id, note_ids)
    Explanation.objects.filter(end_user_id=end_user.id).delete()
    DeliveryIndex.lock(actor.organization_id)
    outbox.wipe(organization_id=actor.organization_id, end_user_id=end_user.id)
    Proposal.objects.filter(end_user_id=end_user.id).delete()
    delete_notes(note_ids)
    EndUser.objects.filter(id=end_user.id).delete()  # With their space and its pins.
    stand_in.save(force_insert=True)
    request_scrub(may_wait=True)
    chain.append(
        events.NOTES_ERASED,
        actor=actor,
        data={
            "selector": "end_user",
            "user_id": None,
            "app_id": str(end_user.app_id),
            "end_user_id": str(end_user.id),
            "whole_space_ids": [str(end_user.id)],
            "note_ids": [],
            "counts": asdict(counts),
        },
    )
    return shown


def _require_right(actor: Actor, end_user: EndUser) -> None:
    if actor.kind not in (ActorKind.PERSON, ActorKind.OPERATOR):
        raise Forbidden("Only a person may erase. An agent can move a note to the trash.")
    if not end_users_of(actor).filter(id=end_user.id).exists():
        actor.require_admin_of(end_user.app.organization_id)


def _countable(actor: Actor, end_user: EndUser) -> QuerySet[Note]:
    return countable(
        replace(actor, end_user_id=end_user.id), Note.objects.filter(space=end_user.id)
    )


def _count(end_user: EndUser, notes: QuerySet[Note]) -> Counts:
    theirs = {"end_user_id": end_user.id}
    return Counts(
        notes=notes.count(),
        revisions=Revision.objects.filter(note__in=notes).count(),
        proposals=Proposal.objects.filter(**theirs).count(),
        retrieval_lines=sum(model.objects.filter(**theirs).count() for model in (Capture, Line)),
        blind_spots=count_spots_only_of(end_user.id),
        explanations=Explanation.objects.filter(**theirs).count(),
        checks=0,
    )


def _stand_in_for(end_user: EndUser) -> EndUser:
    """It has a new `id`, so nothing ties it to what the chain says of the erased one."""
    # Of any age: a write that only repeats a fact points at that fact's old revision.
    stored = IdempotencyRecord.objects.filter(revision__note__space=end_user.id)
    proposed = Proposal.objects.filter(end_user_id=end_user.id).exclude(key_digest="")
    requests = stored.values_list("request_digest", flat=True).union(
        proposed.values_list("request_digest", flat=True)
    )
    return EndUser(
        app_id=end_user.app_id,
        digest=end_user.digest,
        erased_at=timezone.now(),
        erased_writes=sorted({*end_user.erased_writes, *requests}),
    )


def expire_end_users() -> bool:
    """Forget erasures after a day, and whoever never wrote once their last line has expired.

    Returns whether more may be left.
    """
    day_ago = timezone.now() - LATE
    EndUser.objects.filter(erased_at__lt=day_ago).exclude(name="").update(
        erased_at=None, erased_writes=[]
    )
    idle = EndUser.objects.filter(first_write_at=None, created_at__lt=day_ago)
    theirs = {"end_user_id": OuterRef("id")}
    untraced = Q(
        *(~Exists(model.objects.filter(**theirs)) for model in (Capture, Line, Explanation))
    )
    doomed = idle.filter(Q(name="") | untraced)
    if ids := list(doomed.values_list("id", flat=True)[:EXPIRED_A_TURN]):
        with transaction.atomic():
            # Locked and then asked again, because one of them may be calling right now.
            list(EndUser.objects.filter(id__in=ids).select_for_update().values("id"))
            doomed.filter(id__in=ids).delete()
    return len(ids) == EXPIRED_A_TURN
