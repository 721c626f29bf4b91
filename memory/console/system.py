"""The state of the installation, for its operators. It shows counts, and nobody's notes."""

from collections.abc import Iterator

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


def system(request: ConsoleRequest) -> HttpResponse:
    model = current_embedder()
    signing_times = [CheckpointStore(log_id).signed_at() for log_id in stored_log_ids()]
    context = {
        "version": __version__,
        "findings": health.findings(),
        "database": connection.display_name,
        "database_version": ".".join(map(str, connection.get_database_version())),
        "has_redis": bool(settings.REDIS_URL),
        "model_name": settings.EMBEDDING_MODEL,
        "waiting_passages": pending(model).count(),
        "waiting_lines": Capture.objects.count(),
        "last_checkpoint": max(filter(None, signing_times), default=None),
    }
    return render(request, "console/system/page.html", context)


@home.attention(Audience.OPERATORS)
def parts_in_trouble(request: ConsoleRequest) -> Iterator[home.Attention]:
    report = health.findings()
    # The other parts put cards of their own on the home page.
    for name in ("broker", "backlog"):
        if name in report and report[name].state is not health.State.OK:
            yield home.Attention(
                title=f"The {name} needs attention",
                detail=report[name].detail,
                url=reverse("admin:system"),
                icon="server",
            )
