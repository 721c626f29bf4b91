"""One note, and its history."""

from itertools import islice
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from heartwood.classification import Level
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import NotFound
from memory.access import Access
from memory.console.actions import note_actions
from memory.console.notes.diff import compare
from memory.console.notes.links import finder_for
from memory.console.notes.lists import rows_for
from memory.console.notes.markdown import render_markdown, render_properties
from memory.console.review.concerns import caution_about
from memory.console.whose import access_of
from memory.models import Content, Revision
from memory.notes.labels import labels_of, readable_among
from memory.notes.lookup import OpenedNote, open_note
from memory.notes.revisions import origin_of_text
from memory.review.cases import waiting_on
from memory.text.hidden import made_visible

MAX_DIFF_LINES = 2000
MAX_REVISION = 2**31 - 1


def note(request: ConsoleRequest, note_id: UUID) -> HttpResponse:
    access = access_of(request)
    opened = open_note(access=access, note_id=note_id, trashed=None)
    current = opened.revision
    context = heading(request, access, opened) | {
        **_rendered(request, access, current, title=current.title),
        "origin": origin_of_text(access, current),
        "has_expired": current.expires_at is not None and current.expires_at < timezone.now(),
        "successors": rows_for(access, [opened.superseded_by] if opened.superseded_by else []),
        "predecessors": rows_for(access, opened.supersedes),
        **_neighbours_in_thread(access, opened),
        "caution": caution_about(opened.note),
        "proposal_ids": waiting_on(access, opened.note),
    }
    return render(request, "console/notes/note.html", context)


def revision(request: ConsoleRequest, note_id: UUID, number: int) -> HttpResponse:
    if not 1 <= number <= MAX_REVISION:
        raise NotFound("There is no such revision.")
    access = access_of(request)
    opened = open_note(access=access, note_id=note_id, number=number, trashed=None)
    readable = access.revisions(opened.note).order_by("-number")
    previous = readable.filter(number__lt=number).first()
    context = heading(request, access, opened) | {
        "newer": readable.filter(number__gt=number).values_list("number", flat=True).last(),
        "changes": changes_between(access, previous, opened.revision),
        **_rendered(request, access, opened.revision),
    }
    return render(request, "console/notes/revision.html", context)


def _neighbours_in_thread(access: Access, opened: OpenedNote) -> dict[str, UUID | None]:
    if not (thread := opened.revision.thread):
        return {}
    notes = access.notes().filter(space_id=opened.note.space_id, current__thread=thread)
    ids = notes.order_by("position").values_list("id", flat=True)
    return {
        "earlier_id": ids.filter(position__lt=opened.note.position).last(),
        "later_id": ids.filter(position__gt=opened.note.position).first(),
    }


def _rendered(
    request: ConsoleRequest, access: Access, revision: Revision, *, title: str = ""
) -> dict[str, Any]:
    find = finder_for(request, access, revision)
    properties = render_properties(revision.properties, find=find)
    is_bare = properties and revision.body == title
    html = "" if is_bare else render_markdown(revision.body, title=title, find=find)
    return {"properties": properties, "html": html}


def changes_between(access: Access, before: Content | None, after: Content) -> dict[str, Any]:
    diff = compare(made_visible(before.body) if before else "", made_visible(after.body))
    lines = list(islice(diff, MAX_DIFF_LINES + 1))
    old, new = labels_in_words(access, before or after), labels_in_words(access, after)
    return {
        "before": before,
        "labels": [(name, old[name], new[name]) for name in new if old[name] != new[name]],
        "lines": lines[:MAX_DIFF_LINES],
        "is_cut_short": len(lines) > MAX_DIFF_LINES,
    }


def labels_in_words(access: Access, revision: Content) -> dict[str, str]:
    expires_at = revision.expires_at
    words = {
        "Title": revision.title,
        "Kind": revision.kind,
        "Classification": Level(revision.classification).label,
        "Personal data": "yes" if revision.personal_data else "no",
        "Protected": "yes" if revision.protected else "no",
        "Source": revision.source,
        "Category": revision.category,
        "Tags": ", ".join(revision.tags),
        "Subject": revision.subject,
        "Thread": revision.thread,
        "Occurred": f"{revision.occurred_at:%Y-%m-%d %H:%M:%S} UTC",
        "Expires": f"{expires_at:%Y-%m-%d %H:%M:%S} UTC" if expires_at else "",
        "Supersedes": ", ".join(
            map(str, readable_among(access, labels_of(revision)["supersedes"]))
        ),
        "Properties": revision.properties,
    }
    return {name: made_visible(value) for name, value in words.items()}


def heading(request: ConsoleRequest, access: Access, opened: OpenedNote) -> dict[str, Any]:
    return {
        "note": opened.note,
        "revision": opened.revision,
        "space": access.space_by_id(opened.note.space_id),
        "revision_count": access.revisions(opened.note).count(),
        "actions": note_actions.offered(request, opened.note),
    }
