from collections.abc import Iterator

from django.utils import timezone
from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from audit.chain.health import health_of_all
from heartwood.metrics import gauges


@gauges
def checkpoint_age() -> Iterator[Metric]:
    """A chain without new rows needs no new checkpoint, so the age counts from the first one."""
    now = timezone.now()
    oldest = min(filter(None, (each.unsigned_since for each in health_of_all())), default=now)
    yield GaugeMetricFamily(
        "heartwood_checkpoint_age_seconds",
        "How long the oldest row that no checkpoint covers has waited.",
        max((now - oldest).total_seconds(), 0),
    )
