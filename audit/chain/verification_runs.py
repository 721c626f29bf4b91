"""Verifies chains for the console, which polls the `Verification` row for progress."""

import time
import uuid
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.chain.verification import verify_chain
from audit.models import Log
from audit.models.chain import Verification
from heartwood import background
from heartwood.actor import Actor

# A chain this short is verified sooner than a worker could be woken.
ROWS_VERIFIED_AT_ONCE = 2000
SECONDS_BETWEEN_UPDATES = 0.5
ABANDONED_AFTER = timedelta(minutes=1)


class _Interrupted(Exception):
    pass


def request_verification(*, actor: Actor) -> None:
    """Start one, unless one is under way."""
    log_id = actor.organization_id
    actor.require_admin_of(log_id)
    log = Log.objects.get(id=log_id)
    # The last one's fault stands until this one has passed.
    Verification.objects.filter(log=log, finished_at__isnull=False).update(
        requested_at=timezone.now(),
        progressed_at=None,
        finished_at=None,
        rows=log.size,
        checked_rows=0,
    )
    Verification.objects.get_or_create(log=log, defaults={"rows": log.size})
    if log.size <= ROWS_VERIFIED_AT_ONCE:
        _run(log_id)
    else:
        background.wake("audit.run_verifications")


def run_requested() -> None:
    for log_id in list(_unclaimed().values_list("log_id", flat=True)):
        _run(log_id)


def _unclaimed() -> QuerySet[Verification]:
    idle = Q(progressed_at=None) | Q(progressed_at__lt=timezone.now() - ABANDONED_AFTER)
    return Verification.objects.filter(idle, finished_at=None)


def _run(log_id: uuid.UUID) -> None:
    run = uuid.uuid4()
    if not _unclaimed().filter(log_id=log_id).update(run=run, progressed_at=timezone.now()):
        return
    ours = Verification.objects.filter(log_id=log_id, run=run)
    updated_at = time.monotonic()

    def show_progress(checked: int, rows: int) -> None:
        nonlocal updated_at
        if time.monotonic() - updated_at >= SECONDS_BETWEEN_UPDATES:
            updated_at = time.monotonic()
            still_ours = ours.update(checked_rows=checked, rows=rows, progressed_at=timezone.now())
            if not still_ours or background.stopping():
                raise _Interrupted

    try:
        report = verify_chain(log_id, progress=show_progress)
    except _Interrupted:
        ours.update(progressed_at=None)
    else:
        ours.update(**report.as_finished_columns())
