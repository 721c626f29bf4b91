"""Checks a kept copy of a request against the hash in its record."""

import hmac
import math
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from audit import chain
from audit.models import Entry
from heartwood.actor import Actor
from heartwood.errors import Conflict, Invalid, RateLimited
from judge import events, records
from judge.calls import request
from judge.models import JudgedRecall, Policy

# A check confirms a guess at someone's query, so an organization gets only a few.
CHECKS_ALLOWED = 10
CHECK_PERIOD = timedelta(hours=1)


@transaction.atomic
def check_copy(*, actor: Actor, judged: JudgedRecall, copy: bytes) -> str | None:
    """If the copy is the request, return the opening with which anyone can check that."""
    actor.require_admin_of(judged.organization_id)
    record = records.latest(judged)
    if record["request_hash"] is None:
        raise Invalid("No request was made for this recall, so there is no hash to check.")
    seal = request.seal(judged.organization_id, copy)
    if seal.key_id != record["hash_key_id"]:
        raise Conflict(
            "This hash was made with another key. An operator must restore judge.key from a backup."
        )
    _throttle(judged)

    matches = hmac.compare_digest(seal.hash, record["request_hash"])
    chain.append(events.COPY_CHECKED, actor=actor, ref=judged.id, data={"matches": matches})
    return seal.opening if matches else None


def _throttle(judged: JudgedRecall) -> None:
    # The lock makes checks that arrive together count one another.
    Policy.objects.select_for_update().get(pk=judged.organization_id)
    checks = Entry.objects.filter(log_id=judged.organization_id, event=events.COPY_CHECKED.name)
    times = list(checks.order_by("-seq").values_list("time", flat=True)[:CHECKS_ALLOWED])
    if len(times) < CHECKS_ALLOWED:
        return
    seconds = math.ceil((times[-1] + CHECK_PERIOD - timezone.now()).total_seconds())
    if seconds > 0:
        raise RateLimited(
            f"An organization may check {CHECKS_ALLOWED} copies an hour. "
            f"Try again in {math.ceil(seconds / 60)} min.",
            retry_after=seconds,
        )
