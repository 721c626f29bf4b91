"""Finding and locking one member's part of the retrieval audit."""

from uuid import UUID

from django.conf import settings
from django.db.models import F, QuerySet

from audit.models.retrieval import Call, Capture, Trail
from audit.retrieval.retention import lines_kept
from heartwood.actor import Actor


def trails_of(actor: Actor) -> QuerySet[Trail]:
    """The actor's own trail, if their agents have asked anything. No role opens another's."""
    if actor.user_id is None:
        return Trail.objects.none()
    return Trail.objects.filter(organization_id=actor.organization_id, owner_id=actor.user_id)


def captures_of(actor: Actor) -> QuerySet[Capture]:
    if actor.user_id is None:
        return Capture.objects.none()
    return Capture.objects.filter(organization_id=actor.organization_id, owner_id=actor.user_id)


def find_call(actor: Actor, call_id: UUID) -> Call | None:
    """A call by one of this member's agents, from the moment it is answered. An agent gets only
    its own. There is none with the audit off, or after expiry, clearing or erasure."""
    if not settings.RETRIEVAL_AUDIT:
        return None
    # Captures first: a call only ever moves from there to the lines.
    call: Call | None = (
        captures_of(actor).filter(id=call_id).first()
        or lines_kept(actor.organization_id).filter(trail__in=trails_of(actor), id=call_id).first()
    )
    is_its_own = call and (call.token_id, call.end_user_id) == (actor.token_id, actor.end_user_id)
    return call if is_its_own or not actor.is_agent else None


def lock(trail_id: int) -> None:
    """Hold the trail until the commit. Take trails before the chain's head."""
    Trail.objects.filter(id=trail_id).update(version=F("version"))


def advance(trails: QuerySet[Trail]) -> bool:
    """Lock these trails in order to add or remove lines. Returns whether there were any."""
    return bool(trails.update(version=F("version") + 1))
