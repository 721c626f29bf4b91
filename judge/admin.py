"""The list of judged recalls."""

from collections.abc import Sequence
from typing import Any, cast

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from audit.chain.health import health_of
from audit.ids import id_in
from heartwood.admin import ScopedModelAdmin, choice_filter, column_filter
from heartwood.console.requests import ConsoleRequest
from judge.models import Disclosure, JudgedRecall
from judge.review.index import as_recorded
from judge.review.trace import is_traceable
from judge.values import Reason


def judged_recalls(request: ConsoleRequest) -> QuerySet[JudgedRecall]:
    return JudgedRecall.objects.filter(organization=request.organization).order_by("-asked_at")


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

    def page_context(
        self, request: ConsoleRequest, shown: Sequence[JudgedRecall]
    ) -> dict[str, Any]:
        return {
            "listed": as_recorded(request.organization.id, list(shown)),
            "chain": health_of(request.organization.id),
            "unknown_id": id_in(request.GET.get("q", "")),
        }

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        any_id = id_in(request.GET.get("q", ""))
        if any_id and is_traceable(cast(ConsoleRequest, request).organization.id, any_id):
            return redirect("admin:judge_trace", any_id)
        return super().changelist_view(request, extra_context)
