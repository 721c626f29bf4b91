"""The list of judged recalls, and the trial report."""

from datetime import timedelta

from django.core.paginator import Paginator
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from heartwood.console.pages import page
from heartwood.console.requests import Audience, ConsoleRequest
from heartwood.models import User
from judge import report
from judge.models import Disclosure, JudgedRecall
from judge.trace import as_uuid
from judge.values import Reason

PAGE_SIZE = 50
PERIODS = {"1": "24 hours", "7": "7 days", "30": "30 days", "all": "All time"}


def judged_recalls(request: ConsoleRequest) -> QuerySet[JudgedRecall]:
    username = Subquery(User.objects.filter(id=OuterRef("user_id")).values("username"))
    judged = JudgedRecall.objects.filter(organization=request.organization)
    return judged.annotate(username=username).order_by("-asked_at")


@page("judge/recalls/", name="judge_recalls", audience=Audience.ADMINS)
def recalls_page(request: ConsoleRequest) -> HttpResponse:
    sought = request.GET.get("q", "").strip()
    if any_id := as_uuid(sought):
        return redirect("admin:judge_trace", any_id)
    filters = {
        name: request.GET[name]
        for name, known in [("disclosure", Disclosure.values), ("reason", Reason.values)]
        if request.GET.get(name) in known
    }
    pages = Paginator(judged_recalls(request).filter(**filters), PAGE_SIZE)
    context = {
        "page": pages.get_page(request.GET.get("page")),
        "filters": filters,
        "disclosures": Disclosure.choices,
        "sought": sought,
    }
    return render(request, "console/judge/recalls.html", context)


@page("judge/report/", name="judge_report", audience=Audience.ADMINS)
def report_page(request: ConsoleRequest) -> HttpResponse:
    days = request.GET["days"] if request.GET.get("days") in PERIODS else "30"
    since = None if days == "all" else timezone.now() - timedelta(days=int(days))
    context = {
        "report": report.build(organization_id=request.organization.id, since=since),
        "periods": PERIODS.items(),
        "days": days,
    }
    return render(request, "console/judge/report.html", context)
