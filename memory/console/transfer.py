"""The Import and export page, an upload's preview, and an import's report."""

import tempfile
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from heartwood.console.actions import Action
from heartwood.console.errors import refusals_on
from heartwood.console.pages import find
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid, Stale
from memory.access import Access, access_for_member
from memory.console.actions import notes_actions
from memory.console.notes.markdown import render_markdown, render_properties
from memory.console.transfer_forms import ChoicesForm, UploadForm
from memory.console.whose import access_of, end_user_of
from memory.models import PERSONAL, Import, Upload
from memory.transfer.exporting import export_to_zip
from memory.transfer.files import SUFFIXES
from memory.transfer.plans import WholePlan, plan_import, read_whole
from memory.transfer.previewing import preview_import
from memory.transfer.report import ImportReport, Result, Sample
from memory.transfer.sources import Source, sources_among
from memory.transfer.taking_back import (
    KEPT,
    Standing,
    changes_of,
    count_standings,
    own_imports,
    take_back,
)
from memory.transfer.uploads import (
    discard_upload,
    import_upload,
    keep_choices,
    keep_upload,
    sources_in,
    waiting_uploads,
)

NOTICES_SHOWN = 200
NOTES_A_PAGE = 50
IMPORTS_A_PAGE = 10
KEYS_SHOWN = 12
SAMPLE_CHARS = 1200
TONES = {Result.FAILED: "red", Result.SKIPPED: "", None: "amber"}


def transfer(request: ConsoleRequest) -> HttpResponse:
    access = access_for_member(request.membership)
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = UploadForm(access, *posted)
    if form.is_valid():
        files = [(file.name, file) for file in form.cleaned_data["uploads"]]
        with refusals_on(form):
            whole = _plan(request, form, sources_among(files))
            if whole.is_empty:
                raise Invalid.about("uploads", f"No file in it ends in {', '.join(SUFFIXES)}.")
            upload = keep_upload(request.membership, files, form.choices())
            return _preview_page(request, upload, form, whole)

    counts = dict(access.notes().values_list("space_id").annotate(Count("id")))
    spaces = sorted(access.spaces, key=lambda each: each.slug != PERSONAL)
    context = {
        "form": form,
        "spaces": [(space.slug, counts.get(space.id, 0)) for space in spaces],
        "waiting": [(each, _file_names(each)) for each in waiting_uploads(request.membership)],
        "page": Paginator(own_imports(access), IMPORTS_A_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "console/transfer/page.html", context)


def preview(request: ConsoleRequest, upload_id: UUID) -> HttpResponse:
    access = access_for_member(request.membership)
    upload = waiting_uploads(request.membership).filter(id=upload_id).first()
    if upload is None:
        return _after_upload(request, access, upload_id)
    form = ChoicesForm(access, request.POST if request.method == "POST" else upload.choices)
    whole = None
    if form.is_valid():
        with refusals_on(form):
            whole = _plan(request, form, sources_in(upload))
    if whole is None or request.method != "POST":
        return _preview_page(request, upload, form, whole)

    keep_choices(upload, form.choices())
    if "import" not in request.POST:
        return _preview_page(request, upload, form, whole)
    try:
        done = import_upload(upload, whole, request.seen)
    except Stale as stale:
        if not waiting_uploads(request.membership).filter(id=upload_id).exists():
            return _after_upload(request, access, upload_id)
        messages.warning(request, stale.message)
        return _preview_page(request, upload, form, whole)
    return _report_page(request, access, find(own_imports(access), upload_id), done)


def discard(request: ConsoleRequest, upload_id: UUID) -> HttpResponse:
    if not discard_upload(request.membership, upload_id):
        return _after_upload(request, access_for_member(request.membership), upload_id)
    messages.info(request, "Nothing was imported, and the upload is deleted.")
    return redirect("admin:transfer")


def report(request: ConsoleRequest, import_id: UUID) -> HttpResponse:
    access = access_for_member(request.membership)
    return _report_page(request, access, find(own_imports(access), import_id))


def take_import_back(request: ConsoleRequest, import_id: UUID) -> HttpResponse:
    access = access_for_member(request.membership)
    take_back(access=access, run=find(own_imports(access), import_id))
    return redirect("admin:import", import_id)


def download(request: ConsoleRequest) -> FileResponse:
    access, end_user = access_of(request), end_user_of(request)
    space = access.space(request.POST.get("space", PERSONAL)).slug
    # The file has no name on disk, and the response closes it.
    file = tempfile.SpooledTemporaryFile(max_size=8 * 2**20)  # noqa: SIM115
    export_to_zip(access=access, space=space, file=file, with_trash=end_user is not None)
    file.seek(0)
    whose = f"{end_user.app}-{end_user.id}" if end_user else space
    name = f"{request.organization.slug}-{whose}-{timezone.now():%Y-%m-%d}.zip"
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/zip")


@notes_actions.add
def offer_import(request: ConsoleRequest, access: Access) -> Action:
    return Action("Import", reverse("admin:transfer"), "upload")


def _plan(request: ConsoleRequest, form: ChoicesForm, sources: Iterable[Source]) -> WholePlan:
    space, options = form.named_space(), form.options()
    return read_whole(
        plan_import(membership=request.membership, space=space, sources=sources, options=options)
    )


def _after_upload(request: ConsoleRequest, access: Access, upload_id: UUID) -> HttpResponse:
    """Where Back, or a second click, leads."""
    if own_imports(access).filter(id=upload_id).exists():
        return redirect("admin:import", upload_id)
    messages.info(request, "That upload is no longer here, and nothing of it was imported.")
    return redirect("admin:transfer")


def _preview_page(
    request: ConsoleRequest, upload: Upload, form: ChoicesForm, whole: WholePlan | None
) -> HttpResponse:
    context = {
        "form": form,
        "upload": upload,
        "names": _file_names(upload),
        "reload_as": reverse("admin:upload", args=[upload.id]),
    }
    if whole:
        found = preview_import(whole.plan)
        context |= _shown(found) | {
            "seen": whole.state,
            "into": whole.plan.space.slug,
            "counts": {result.value: found.counts[result] for result in Result},
            "samples": list(map(_sample, found.samples)),
            "replaced": found.replaced[:NOTICES_SHOWN],
            "more_replaced": max(len(found.replaced) - NOTICES_SHOWN, 0),
        }
    form.offer_columns(found.columns if whole else ())
    return render(request, "console/transfer/preview.html", context)


def _report_page(
    request: ConsoleRequest, access: Access, run: Import, done: ImportReport | None = None
) -> HttpResponse:
    """What was said about single files is shown once, since it quotes them and is not stored."""
    rows = changes_of(access, run).values("note", "note__current__title", "standing")  # type: ignore[misc]
    standings = count_standings(access, run)
    created, updated = standings[Standing.CREATED], standings[Standing.UPDATED]
    context = {
        "run": run,
        "counts": {result.value: run.counts.get(result, 0) for result in Result},
        "page": Paginator(rows, NOTES_A_PAGE).get_page(request.GET.get("page")),
        "to_trash": created,
        "to_revert": updated,
        "taken_back": standings[Standing.TAKEN_BACK],
        "kept": sum(standings[each] for each in KEPT),
        "kept_standings": KEPT,
        "can_take_back": access.space_by_id(run.space_id).can_write and created + updated,
        "reload_as": reverse("admin:import", args=[run.id]),
    }
    return render(request, "console/transfer/report.html", context | (_shown(done) if done else {}))


def _file_names(upload: Upload) -> list[str]:
    return list(upload.files.order_by("id").values_list("name", flat=True))


def _sample(sample: Sample) -> dict[str, Any]:
    revision = sample.revision
    text = revision.body[:SAMPLE_CHARS] + ("…" if len(revision.body) > SAMPLE_CHARS else "")
    properties = render_properties(revision.properties)[:KEYS_SHOWN]
    is_bare = properties and revision.body == revision.title
    return {
        "where": sample.where,
        "is_update": sample.result is Result.UPDATED,
        "revision": revision,
        "html": "" if is_bare else render_markdown(text, title=revision.title),
        "properties": properties,
    }


def _shown(found: ImportReport) -> dict[str, Any]:
    notices = sorted(found.notices, key=lambda notice: notice.result is not Result.FAILED)
    return {
        "found": found,
        "notices": [(notice, TONES[notice.result]) for notice in notices[:NOTICES_SHOWN]],
        "more_notices": max(len(notices) - NOTICES_SHOWN, 0),
        "other_keys": [key for key, _ in found.other_keys.most_common(KEYS_SHOWN)],
        "other_spaces": found.other_spaces.most_common(),
        "encodings": found.assumed_encodings.most_common(),
    }
