"""The trial report, and the page on which an admin checks a kept copy of a request."""

from datetime import timedelta
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from audit.chain.health import health_of
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid, NotFound, RateLimited, Refusal
from judge import records
from judge.review import report
from judge.review.copies import CHECKS_ALLOWED, check_copy

PERIODS = {"1": "24 hours", "7": "7 days", "30": "30 days", "all": "All time"}
MAX_COPY_BYTES = 1024 * 1024


def report_page(request: ConsoleRequest) -> HttpResponse:
    days = request.GET["days"] if request.GET.get("days") in PERIODS else "30"
    since = None if days == "all" else timezone.now() - timedelta(days=int(days))
    context = {
        "report": report.build(organization_id=request.organization.id, since=since),
        "periods": PERIODS.items(),
        "days": days,
        "chain": health_of(request.organization.id),
    }
    return render(request, "console/judge/report.html", context)


class CopyForm(forms.Form):
    file = forms.FileField(label="The request's body, as a file", required=False)
    text = forms.CharField(
        label="Or pasted",
        required=False,
        widget=forms.Textarea({"rows": 6, "class": "mono", "spellcheck": "false"}),
        help_text="White space around pasted text is ignored. A file is checked byte for byte.",
    )

    def copy(self) -> bytes:
        upload, text = self.cleaned_data["file"], self.cleaned_data["text"]
        if bool(upload) == bool(text):
            raise Invalid("Choose a file or paste the request, one or the other.")
        copy: bytes = upload.read(MAX_COPY_BYTES + 1) if upload else text.encode()
        if len(copy) > MAX_COPY_BYTES:
            raise Invalid("That is far larger than any request to the judge.")
        return copy


def copy_page(request: ConsoleRequest, decision_id: UUID) -> HttpResponse:
    filed = records.rows_under(request.organization.id, decision_id)
    if not filed.filter(event__in=records.EVENTS).exists():
        raise NotFound("No decision has this ID.")
    form = CopyForm(request.POST, request.FILES) if request.method == "POST" else CopyForm()
    context = {"decision_id": decision_id, "form": form, "checks_allowed": CHECKS_ALLOWED}
    status = 200
    if form.is_valid():
        try:
            opening = check_copy(actor=request.actor, decision_id=decision_id, copy=form.copy())
        except Refusal as refusal:
            form.add_error(None, refusal.message)
            status = 429 if isinstance(refusal, RateLimited) else 200
        else:
            context |= {"checked": True, "opening": opening}
    return render(request, "console/judge/copy.html", context, status=status)
