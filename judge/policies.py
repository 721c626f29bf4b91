"""An organization's opt-in: its mode, its egress ceiling and the host that it agreed to."""

import uuid
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from audit import chain
from audit.proof.rows import Value
from heartwood.actor import Actor
from heartwood.classification import Level
from heartwood.db import sql
from heartwood.seen import ANYTHING, Seen
from judge import events
from judge.models import Mode, Policy


def configured_destination() -> str:
    """The scheme, host and port that this process would send to."""
    parts = urlsplit(settings.TYPESAFE_BASE_URL)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"


def opted_in() -> QuerySet[Policy]:
    return Policy.objects.exclude(mode=Mode.OFF)


def active_policy(organization_id: UUID) -> Policy | None:
    """The organization's policy, unless its judge is off. Every recall asks."""
    rows = sql.run(
        "SELECT version, version_id, mode, ceiling, destination, erasures FROM judge_policy "
        "WHERE organization_id = %s AND mode <> 'off'",
        [organization_id.hex],
    )
    if not rows:
        return None
    version, version_id, mode, ceiling, destination, erasures = rows[0]
    return Policy(
        organization_id=organization_id,
        version=version,
        version_id=sql.as_uuid(version_id),
        mode=mode,
        ceiling=ceiling,
        destination=destination,
        erasures=erasures,
    )


def current_policy(organization_id: UUID) -> Policy:
    """Version 0, which is off and is not stored, until an admin changes something."""
    return Policy.objects.filter(pk=organization_id).first() or Policy(pk=organization_id)


@transaction.atomic
def set_policy(
    *,
    actor: Actor,
    organization_id: UUID,
    mode: Mode,
    ceiling: Level | None = None,
    seen: Seen = ANYTHING,
) -> Policy:
    """Make a new version, if anything differs. It consents to the host that is configured now."""
    actor.require_admin_of(organization_id)
    policy, _ = Policy.objects.select_for_update().get_or_create(organization_id=organization_id)
    ceiling = Level(policy.ceiling) if ceiling is None else ceiling
    destination = "" if mode is Mode.OFF else configured_destination()
    if (policy.mode, policy.ceiling, policy.destination) == (mode, ceiling, destination):
        return policy
    require_version(seen, policy)

    old = terms(policy)
    policy.mode, policy.ceiling, policy.destination = mode, ceiling, destination
    policy.version += 1
    policy.version_id = uuid.uuid4()
    policy.save()
    chain.append(
        events.POLICY_CHANGED,
        actor=actor,
        ref=policy.version_id,
        data={"version": policy.version, "old": old, "new": terms(policy)},
    )
    return policy


def require_version(seen: Seen, policy: Policy) -> None:
    seen.require(
        policy.version,
        otherwise=f"Not saved: the policy was changed meanwhile. The mode is now {policy.mode}, "
        f"and the ceiling is {policy.get_ceiling_display()}.",
    )


def terms(policy: Policy) -> dict[str, Value]:
    return {
        "mode": str(policy.mode),
        "ceiling": Level(policy.ceiling).label,
        "destination": policy.destination or None,
    }
