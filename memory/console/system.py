"""The state of the installation, for its operators. It shows counts, and nobody's notes."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings
from django.db import connection
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from audit.chain.store import CheckpointStore, stored_log_ids
from audit.models.retrieval import Capture
from heartwood import __version__, health
from heartwood.console import home
from heartwood.console.requests import Audience, ConsoleRequest
from memory.index.embedder import current_embedder
from memory.index.vectors import pending


@dataclass(frozen=True)
class Part:
    title: str
    icon: str
    finding: health.Finding
    summary: str


def system(request: ConsoleRequest) -> HttpResponse:
    model = current_embedder()
    signing_times = [CheckpointStore(log_id).signed_at() for log_id in stored_log_ids()]
    context = {
        "version": __version__,
        "parts": list(_parts()),
        "waiting_passages": pending(model).count(),
        "waiting_lines": Capture.objects.count(),
        "last_checkpoint": max(filter(None, signing_times), default=None),
    }
    return render(request, "console/system/page.html", context)


@home.attention(Audience.OPERATORS)
def parts_in_trouble(request: ConsoleRequest) -> Iterator[home.Attention]:
    if ailing := [part for part in _parts() if part.finding.state is not health.State.OK]:
        yield home.Attention(
            title=f"The server needs attention: {', '.join(part.title for part in ailing)}",
            detail=" ".join(part.summary for part in ailing),
            url=reverse("admin:system"),
            icon="server",
        )


def _parts() -> Iterator[Part]:
    """One for every check, so that no page is green while `/healthz` is not."""
    version = ".".join(map(str, connection.get_database_version()))
    # The title, the icon, and what to say when all is well.
    known = {
        "database": ("Database", "database", f"{connection.display_name} {version}"),
        "broker": ("Broker", "send", "Redis answers."),
        "model": ("Embedding model", "search", settings.EMBEDDING_MODEL),
        "reader": ("Reader", "book", settings.READER_MODEL),
        "backlog": ("Backlog", "clock", "No call has waited long for the audit."),
        "chain": ("Chains", "chain", "Nothing has failed, and no checkpoint is overdue."),
        "judge": ("Judge", "judge", "Nothing stands in the way of an organization that opted in."),
    }
    report = health.findings()
    for name in dict.fromkeys([*known, *report]):
        if finding := report.get(name):
            title, icon, when_well = known.get(name, (name.capitalize(), "server", ""))
            yield Part(title, icon, finding, finding.detail or when_well)
