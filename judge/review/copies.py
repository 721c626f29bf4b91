"""Checks a kept copy of a request against the hash in its record."""

import hmac
import math
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit import chain
from audit.chain.hashed_rows import hashed_rows
from audit.chain.inclusion import standing_of
from audit.models import Entry
from heartwood.actor import Actor
from heartwood.errors import Conflict, Invalid, RateLimited
from judge import events, records
from judge.calls import request
from judge.models import Policy

# A check confirms a guess at someone's query, so an organization gets only a few.
CHECKS_ALLOWED = 10
CHECK_PERIOD = timedelta(hours=1)


@transaction.atomic
def check_copy(*, actor: Actor, decision_id: UUID, copy: bytes) -> str | None:
    """If the copy is the request, return the opening with which anyone can check that."""
    organization_id = actor.organization_id
    actor.require_admin_of(organization_id)
    request_hash, key_id = _recorded_hash(organization_id, decision_id)
    seal = request.seal(organization_id, copy)
    if seal.key_id != key_id:
        raise Conflict(
            "This hash was made with another key. An operator must restore judge.key from a backup."
        )
    _throttle(organization_id)

    matches = hmac.compare_digest(seal.hash.encode(), request_hash.encode())
    chain.append(events.COPY_CHECKED, actor=actor, ref=decision_id, data={"matches": matches})
    return seal.opening if matches else None


def _recorded_hash(organization_id: UUID, decision_id: UUID) -> tuple[str, object]:
    """A match with a forged hash would vouch for a forged request, so the rows are proved first."""
    filed = records.rows_under(organization_id, decision_id).filter(event__in=records.EVENTS)
    rows = hashed_rows(organization_id, filed)
    if not all(standing.verifies for standing in standing_of(rows).values()):
        raise Conflict(
            "This decision's chain rows do not verify, so there is no hash to rely on. "
            "Verify the chain to find the first bad row."
        )
    record = row.data if (row := records.fullest(rows)) else {}
    if not record.get("request_hash"):
        raise Invalid("The chain records no request for this recall, so there is no hash to check.")
    return str(record["request_hash"]), record.get("hash_key_id")


def _throttle(organization_id: UUID) -> None:
    # The lock makes checks that arrive together count one another.
    Policy.objects.select_for_update().filter(pk=organization_id).first()
    checks = Entry.objects.filter(log_id=organization_id, event=events.COPY_CHECKED.name)
    latest = hashed_rows(organization_id, checks.order_by("-seq")[:CHECKS_ALLOWED])
    times = [row.time for row in latest if row.time]
    if len(times) < CHECKS_ALLOWED:
        return
    seconds = math.ceil((times[-1] + CHECK_PERIOD - timezone.now()).total_seconds())
    if seconds > 0:
        raise RateLimited(
            f"An organization may check {CHECKS_ALLOWED} copies an hour. "
            f"Try again in {math.ceil(seconds / 60)} min.",
            retry_after=seconds,
        )
