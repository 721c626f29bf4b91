"""What memory tells the health check, `/metrics`, `check --deploy` and the operators' page."""

from collections.abc import Iterator
from datetime import timedelta

from django.core import checks
from django.dispatch import receiver
from django.utils import timezone
from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from audit.models.retrieval import Capture, Line
from heartwood.checks import Problems, check
from heartwood.health import Finding, State, probe
from heartwood.metrics import gauges
from heartwood.server import server_starting
from memory.index.model_lease import rival_of

OVERDUE = timedelta(minutes=2)


def _model_is_loaded() -> bool:
    # Imported late: NumPy would slow the start of every command.
    from memory.index.embedder import current_embedder

    return current_embedder() is not None


def _reader_is_lacking() -> bool:
    from memory.index import reader

    return reader.is_wanted() and reader.current_reader() is None


@receiver(server_starting)
def load_models(**_: object) -> None:
    from memory.text.spelling import load_dictionary

    load_dictionary()
    _model_is_loaded()
    _reader_is_lacking()


@probe("model")
def model_health() -> Finding:
    from memory.index.embedder import KEYWORDS_ONLY, current_embedder

    if (embedder := current_embedder()) is None:
        return Finding(State.DEGRADED, KEYWORDS_ONLY)
    if rival_of(embedder.id):
        return Finding(State.DEGRADED, "The processes do not all use one embedding model.")
    return Finding(State.OK)


@probe("reader")
def reader_health() -> Finding:
    from memory.index.reader import NO_READER, is_wanted

    if not is_wanted():
        return Finding(State.OK, "HEARTWOOD_READER is off.", in_use=False)
    return Finding(State.DEGRADED, NO_READER) if _reader_is_lacking() else Finding(State.OK)


@probe("backlog")
def backlog_health() -> Finding:
    if Capture.objects.filter(time__lt=timezone.now() - OVERDUE).exists():
        return Finding(State.DEGRADED, "Background work is overdue. Is a worker running?")
    return Finding(State.OK)


@gauges
def backlogs() -> Iterator[Metric]:
    from memory.index.embedder import current_embedder
    from memory.index.vectors import pending

    waiting = GaugeMetricFamily("heartwood_backlog", "Work that waits.", labels=["kind"])
    waiting.add_metric(["embeddings"], pending(current_embedder()).count())
    waiting.add_metric(["captures"], Capture.objects.count())
    waiting.add_metric(["reviews"], Line.objects.filter(review_due=True).count())
    yield waiting


@check(deploy=True)
def model() -> Problems:
    if not _model_is_loaded():
        yield checks.Warning(
            "HEARTWOOD_MODEL cannot be loaded, so search would use keywords alone.",
            hint="The download_model command says why.",
            id="heartwood.W010",
        )
    if _reader_is_lacking():
        yield checks.Warning(
            "HEARTWOOD_READER cannot be loaded, so recall would be less careful.",
            hint="The download_model command says why. Set it to off to do without.",
            id="heartwood.W011",
        )
