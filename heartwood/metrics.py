"""`/metrics` for Prometheus. Every label comes from a fixed list, and never from a user's text."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from django.conf import settings
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from heartwood.health import State, findings

# Where the processes of one server add up their counters. They read it as they start.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"

Gauges = Callable[[], Iterable[Metric]]

counters = CollectorRegistry()
_gauges: list[Gauges] = []


def gauges(measure: Gauges) -> Gauges:
    """Add figures that are read at each scrape, and so are the same on every server."""
    _gauges.append(measure)
    return measure


class _Scrape:
    def collect(self) -> Iterator[Metric]:
        if SHARED_FOLDER in os.environ:
            yield from MultiProcessCollector(None).collect()  # type: ignore[no-untyped-call]
        else:
            yield from counters.collect()
        report = findings()
        healthy = GaugeMetricFamily("heartwood_healthy", "1 if the check is ok.", labels=["check"])
        for name, finding in report.items():
            healthy.add_metric([name], finding.state is State.OK)
        yield healthy
        if report["database"].state is State.OK:
            with suppress(DatabaseError):
                for measure in _gauges:
                    yield from measure()


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return HttpResponse("Not found.\n", "text/plain", 404)
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token, settings.METRICS_TOKEN):
        challenge = {"WWW-Authenticate": "Bearer"}
        return HttpResponse("Send the metrics token.\n", "text/plain", 401, headers=challenge)
    return HttpResponse(generate_latest(_Scrape()), CONTENT_TYPE_PLAIN_0_0_4)
