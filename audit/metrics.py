from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from django.utils import timezone
from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from audit.chain import signing
from audit.models import Entry, Log
from audit.proof.faults import Fault
from heartwood.errors import Refusal
from heartwood.metrics import gauges


@gauges
def checkpoint_age() -> Iterator[Metric]:
    """A chain without new rows needs no new checkpoint, so the age counts from the first one."""
    now = timezone.now()
    oldest = min(filter(None, map(_first_unsigned_at, Log.objects.all())), default=now)
    yield GaugeMetricFamily(
        "heartwood_checkpoint_age_seconds",
        "How long the oldest row that no checkpoint covers has waited.",
        max((now - oldest).total_seconds(), 0),
    )


def _first_unsigned_at(log: Log) -> datetime | None:
    checkpoint = None
    with suppress(Fault, Refusal, OSError):  # One that cannot be read covers nothing.
        checkpoint = signing.last_checkpoint(log.id)
    signed = checkpoint.size if checkpoint else 0
    if log.size <= signed:
        return None
    return Entry.objects.filter(log=log, seq=signed).values_list("time", flat=True).first()
