"""Exporting and clearing one's lines, and the organization's retention period."""

import csv
import io
from collections.abc import Iterable, Iterator

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.utils.http import content_disposition_header

from audit import chain, events
from audit.models.retrieval import Line
from audit.retrieval import removal
from audit.retrieval.history import History
from audit.retrieval.retention import MAX_DAYS, retention_days, set_retention
from heartwood import background
from heartwood.console.forms import ChangeForm
from heartwood.console.requests import ConsoleRequest
from memory.access import Access
from memory.console.audit.lines import HITS_SHOWN, chosen_filters, history_for, settings_in_words
from memory.console.audit.viewer import EndUserLink, Titles, Viewer, end_users_named

EXPORT_BATCH = 500
COLUMNS = [
    *("time", "id", "agent", "tool", "query", "space", "class", "category", "settings"),
    *("evidence", "count"),
    *(
        f"hit_{place}_{part}"
        for place in range(1, HITS_SHOWN + 1)
        for part in ("note_id", "title", "score", "class")
    ),
    # Programs may read the others by their place.
    *("support", "outcome", "app", "end_user"),
]


class RetentionForm(ChangeForm):
    days = forms.IntegerField(label="Days to keep", min_value=1, max_value=MAX_DAYS)


def export(request: ConsoleRequest) -> StreamingHttpResponse:
    viewer = Viewer(request)
    selection = history_for(viewer, chosen_filters(request))
    with transaction.atomic():
        chain.append(events.EXPORTED, actor=request.actor, data={})
    name = f"agents-audit-{request.organization.slug}.csv"
    return StreamingHttpResponse(
        _as_csv(viewer.access, selection),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


def clear(request: ConsoleRequest) -> HttpResponse:
    count = removal.clear(actor=request.actor)
    messages.success(request, f"Cleared {count:,} line{pluralize(count)}.")
    return redirect("admin:agents_audit")


def retention(request: ConsoleRequest) -> HttpResponse:
    kept = retention_days(request.organization.id)
    form = RetentionForm(request.POST or None, initial={"days": kept, "seen": kept})
    if form.is_valid():
        days = form.cleaned_data["days"]
        set_retention(actor=request.actor, days=days, seen=request.seen)
        background.wake("audit.expire_lines")
        messages.success(request, f"Lines are now kept for {days:,} day{pluralize(days)}.")
        return redirect("admin:agents_audit")
    return render(request, "console/audit/retention.html", {"form": form})


def _as_csv(access: Access, selection: History) -> Iterator[str]:
    # Without the byte order mark, Excel reads the file in a legacy encoding.
    yield "\ufeff" + _written([COLUMNS])
    for lines in selection.pages(EXPORT_BATCH):
        titles = Titles(access, (hit for line in lines for hit in line.hits[:HITS_SHOWN]))
        end_users = end_users_named(access.actor, (line.end_user_id for line in lines))
        text = _written(_cells(line, titles, end_users.get(line.end_user_id)) for line in lines)
        titles.record()
        yield text


def _written(rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return buffer.getvalue()


def _cells(line: Line, titles: Titles, end_user: EndUserLink | None) -> list[object]:
    hits = [(hit, note) for hit in line.hits[:HITS_SHOWN] if (note := titles.then(hit))]
    query = line.query or (hits[0][1].title if hits else "")
    scope = [line.settings.get(name, "") for name in ("space", "class", "category")]
    texts = [line.agent_name, line.tool, query, *scope, settings_in_words(line.settings)]
    cells = [line.time.isoformat(), line.id, *map(_as_text, texts), line.evidence, line.count]
    for hit, note in hits:
        cells += [note.id, _as_text(note.title), hit["score"], hit["note_class"]]
    whose = (end_user.app, end_user.name) if end_user else ("", "")
    last = [line.support, line.verdict, *map(_as_text, whose)]
    return [*cells, *[""] * (len(COLUMNS) - len(cells) - len(last)), *last]


def _as_text(text: str) -> str:
    """A spreadsheet may read a cell that starts with no letter as a formula, number or date."""
    return text if not text or text[0].isalpha() else f"'{text}"
