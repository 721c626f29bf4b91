"""Erasing an end user after a preview. It shows only counts, so it also serves admins."""

from dataclasses import replace
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from heartwood.console.pages import find
from heartwood.console.requests import ConsoleRequest
from memory.access import end_users_of
from memory.accounts.end_users import record_ids_shown
from memory.console.erasure.steps import report_erased
from memory.erasure.end_users import erase_end_user, preview_end_user
from memory.models import EndUser


def erase(request: ConsoleRequest, end_user_id: UUID) -> HttpResponse:
    """An admin gets the preview only by typing the ID, which an address must not reveal to them."""
    erasable = end_users_of(request.actor)
    if request.method != "POST":
        end_user = find(erasable, end_user_id)
        reader = replace(request.actor, end_user_id=end_user.id)
        record_ids_shown(actor=reader, app=end_user.app, count=1)
        return preview_page(request, end_user)
    if request.actor.is_admin:
        erasable = EndUser.objects.filter(app__organization=request.organization).exclude(name="")
    end_user = find(erasable, end_user_id)
    erased = erase_end_user(actor=request.actor, end_user=end_user, seen=request.seen)
    report_erased(request, erased, what="the end user, with ")
    return redirect("admin:app", end_user.app_id)


def preview_page(request: ConsoleRequest, end_user: EndUser) -> HttpResponse:
    is_own = end_user.app.owner_id == request.user.id
    page, row_id = ("end_user", end_user.id) if is_own else ("app", end_user.app_id)
    context = {
        "end_user": end_user,
        "preview": preview_end_user(actor=request.actor, end_user=end_user),
        "cancel": reverse(f"admin:{page}", args=[row_id]),
    }
    return render(request, "console/apps/erase.html", context)
