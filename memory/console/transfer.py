"""The Import and export page. Uploads and downloads last only as long as their request."""

import tempfile
from typing import Any

from django import forms
from django.conf import settings
from django.db.models import Count
from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from heartwood.console.actions import Action
from heartwood.console.errors import refusals_on
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid
from memory.access import Access, access_for_member
from memory.console.actions import notes_actions
from memory.models import PERSONAL
from memory.transfer.exporting import export_to_zip
from memory.transfer.files import SUFFIXES, Options
from memory.transfer.formats.moments import DateOrder
from memory.transfer.importing import import_notes
from memory.transfer.report import ImportReport, Result
from memory.transfer.sources import UPLOAD_LIMITS, sources_among

# Room in the request for the other fields, and for each file's headers.
FORM_BYTES = 64 * 1024
NOTICES_SHOWN = 200
KEYS_SHOWN = 12
TONES = {Result.FAILED: "red", Result.SKIPPED: "", None: "amber"}


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class ImportForm(forms.Form):
    uploads = forms.Field(
        label="Files",
        widget=SeveralFiles(
            {
                "accept": ",".join([*SUFFIXES, ".json", ".zip"]),
                "data-most-files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
                "data-most-bytes": settings.DATA_UPLOAD_MAX_MEMORY_SIZE - FORM_BYTES,
            }
        ),
        help_text="Up to 100 files and 16 MiB. Zip a folder, such as an Obsidian vault, first.",
        error_messages={"required": "Choose at least one file."},
    )
    space = forms.ChoiceField(label="Into the space", initial=PERSONAL)
    date_order = forms.ChoiceField(
        label="01/02/2026 means",
        required=False,
        choices=[
            ("", "Report it as unclear"),
            (DateOrder.DAY_FIRST, "1 February"),
            (DateOrder.MONTH_FIRST, "January 2"),
        ],
    )
    encoding = forms.CharField(
        label="Encoding, if not Unicode",
        required=False,
        max_length=40,
        widget=forms.TextInput({"placeholder": "Windows-1252"}),
    )
    overwrite = forms.BooleanField(
        label="Take a file's version even if its note has a newer edit", required=False
    )

    def __init__(self, access: Access, *args: Any) -> None:
        super().__init__(*args)
        self.fields["space"].choices = [  # type: ignore[attr-defined]
            (space.slug, space.slug) for space in access.spaces if space.can_write
        ]

    def options(self) -> Options:
        order = self.cleaned_data["date_order"]
        return Options(
            encoding=self.cleaned_data["encoding"],
            date_order=DateOrder(order) if order else None,
            overwrite=self.cleaned_data["overwrite"],
            max_notes=UPLOAD_LIMITS.files,
        )


def transfer(request: ConsoleRequest) -> HttpResponse:
    access = access_for_member(request.membership)
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = ImportForm(access, *posted)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with refusals_on(form):
            report = import_notes(
                membership=request.membership,
                space=form.cleaned_data["space"],
                sources=sources_among((file.name, file) for file in form.cleaned_data["uploads"]),
                options=form.options(),
            )
            if not report.counts:
                raise Invalid.about("uploads", f"No file in it ends in {', '.join(SUFFIXES)}.")
            context |= _shown(report) | {"into": form.cleaned_data["space"]}

    counts = dict(access.notes().values_list("space_id").annotate(Count("id")))
    spaces = sorted(access.spaces, key=lambda each: each.slug != PERSONAL)
    context["spaces"] = [(space.slug, counts.get(space.id, 0)) for space in spaces]
    return render(request, "console/transfer/page.html", context)


def download(request: ConsoleRequest) -> FileResponse:
    access = access_for_member(request.membership)
    space = access.space(request.POST.get("space", PERSONAL)).slug
    # The file has no name on disk, and the response closes it.
    file = tempfile.SpooledTemporaryFile(max_size=8 * 2**20)  # noqa: SIM115
    export_to_zip(access=access, space=space, file=file)
    file.seek(0)
    name = f"{request.organization.slug}-{space}-{timezone.now():%Y-%m-%d}.zip"
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/zip")


@notes_actions.add
def offer_import(request: ConsoleRequest, access: Access) -> Action:
    return Action("Import", reverse("admin:transfer"), "upload")


def _shown(report: ImportReport) -> dict[str, Any]:
    notices = sorted(report.notices, key=lambda notice: notice.result is not Result.FAILED)
    return {
        "counts": {result.value: report.counts[result] for result in Result},
        "notices": [(notice, TONES[notice.result]) for notice in notices[:NOTICES_SHOWN]],
        "more_notices": max(len(notices) - NOTICES_SHOWN, 0),
        "other_keys": [key for key, _ in report.other_keys.most_common(KEYS_SHOWN)],
        "undated": report.undated,
        "other_files": report.other_files,
    }
