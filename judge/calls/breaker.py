"""What stops calls for the whole installation: the operator's hold, and pauses."""

from collections.abc import Collection
from datetime import timedelta
from http import HTTPStatus

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from audit import chain
from heartwood.actor import Actor
from judge import events
from judge.models import Service
from judge.policies import opted_in
from judge.values import Reason

FAILURES_BEFORE_PAUSE = 5
FIRST_PAUSE_SECONDS = 5
LONGEST_PAUSE_SECONDS = 80

FAILURES = {
    Reason.TIMEOUT,
    Reason.RATE_LIMITED,
    Reason.HTTP_ERROR,
    Reason.MALFORMED_ANSWER,
    Reason.CONNECTION_FAILED,
    Reason.NO_WORKER,
    Reason.NO_BROKER,
}
KEY_REFUSALS = {HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN}


def state() -> Service:
    return Service.objects.first() or Service()


def obstacle() -> Reason | None:
    """Why no request may be sent just now, if there is a reason."""
    service, now = state(), timezone.now()
    if service.held_since:
        return Reason.OPERATOR_HOLD
    if service.retry_at and now < service.retry_at:
        return Reason.RATE_LIMITED
    if service.paused_until and now < service.paused_until:
        return Reason.PAUSED
    return None


@transaction.atomic
def set_hold(*, held: bool) -> bool:
    """Place or release the hold, with a row in each opted-in chain. Returns whether it changed."""
    service, _ = Service.objects.select_for_update().get_or_create()
    if bool(service.held_since) == held:
        return False
    service.held_since = timezone.now() if held else None
    service.save()
    event = events.HOLD_PLACED if held else events.HOLD_RELEASED
    for organization_id in opted_in().order_by("pk").values_list("pk", flat=True):
        chain.append(event, actor=Actor.operator(organization_id), data={})
    return True


def wait_before_retrying(seconds: float) -> None:
    retry_at = timezone.now() + timedelta(seconds=seconds)
    Service.objects.get_or_create()
    Service.objects.filter(Q(retry_at=None) | Q(retry_at__lt=retry_at)).update(retry_at=retry_at)


def count(endings: Collection[Reason | None], statuses: Collection[int | None] = ()) -> None:
    """Count how calls ended. One answer among them shows that the service is up."""
    if None in endings:
        failing = Service.objects.filter(failures__gt=0)
        failing.update(failures=0, key_refused=False, paused_until=None)
    elif failures := sum(reason in FAILURES for reason in endings):
        _count_failures(failures, key_refused=not KEY_REFUSALS.isdisjoint(statuses))


@transaction.atomic
def _count_failures(failures: int, *, key_refused: bool) -> None:
    """Several failures in a row start a pause, and each failure after a pause doubles it."""
    service, _ = Service.objects.select_for_update().get_or_create()
    now = timezone.now()
    if service.paused_until and now < service.paused_until:
        return  # These calls were already under way when the pause began.
    service.key_refused |= key_refused
    # Calls that fail together lengthen the pause only once.
    most = max(service.failures + 1, FAILURES_BEFORE_PAUSE)
    service.failures = min(service.failures + failures, most)
    if service.failures >= FAILURES_BEFORE_PAUSE:
        doubled = FIRST_PAUSE_SECONDS * 2 ** (service.failures - FAILURES_BEFORE_PAUSE)
        service.paused_until = now + timedelta(seconds=min(doubled, LONGEST_PAUSE_SECONDS))
    service.save()
