"""The judge's outcomes arise on workers, so they are counted from the database."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count
from django.utils import timezone
from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from heartwood.metrics import gauges
from judge.models import JudgedRecall, Stage

RECENT = timedelta(minutes=15)


@gauges
def outcomes() -> Iterator[Metric]:
    closed = JudgedRecall.objects.filter(stage=Stage.CLOSED, deadline__gt=timezone.now() - RECENT)
    labels = ["mode", "disclosure", "reason"]
    recent = GaugeMetricFamily(
        "heartwood_judged_recalls", "Judged recalls of the last 15 minutes.", labels=labels
    )
    for *values, count in closed.values_list(*labels).annotate(Count("id")):
        recent.add_metric(values, count)
    yield recent
    unfinished = JudgedRecall.objects.filter(stage__in=set(Stage) - {Stage.CLOSED})
    yield GaugeMetricFamily(
        "heartwood_judge_backlog", "Those not yet recorded.", unfinished.count()
    )
