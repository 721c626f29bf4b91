"""The list of judged recalls."""

from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from heartwood.admin import ScopedModelAdmin, choice_filter, column_filter
from heartwood.console.requests import ConsoleRequest
from heartwood.models import User
from judge.models import Disclosure, JudgedRecall
from judge.review.trace import as_uuid
from judge.values import Reason


def judged_recalls(request: ConsoleRequest) -> QuerySet[JudgedRecall]:
    username = Subquery(User.objects.filter(id=OuterRef("user_id")).values("username"))
    judged = JudgedRecall.objects.filter(organization=request.organization)
    return judged.annotate(username=username).order_by("-asked_at")


def _chosen_reason(request: ConsoleRequest) -> dict[str, Q]:
    """There are too many to offer. The report links to each one that has occurred."""
    return {each: Q(reason=each) for each in Reason.values if each == request.GET.get("reason")}


@admin.register(JudgedRecall)
class JudgedRecallAdmin(ScopedModelAdmin[JudgedRecall]):
    change_list_template = "console/judge/recalls.html"
    frame = "console/judge/frame.html"
    list_filter = [
        column_filter("disclosure", Disclosure.values),
        choice_filter("reason", _chosen_reason),
    ]
    search_fields = ["agent_name"]
    search_help_text = "A recall ID, decision ID or agent"

    def scope(self, request: ConsoleRequest) -> QuerySet[JudgedRecall]:
        return judged_recalls(request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if any_id := as_uuid(request.GET.get("q")):
            return redirect("admin:judge_trace", any_id)
        return super().changelist_view(request, extra_context)
