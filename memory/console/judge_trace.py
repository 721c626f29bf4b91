"""The judge's trace page. It is here because it shows the titles that its reader may see."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from heartwood.console.pages import page
from heartwood.console.requests import Audience, ConsoleRequest
from heartwood.models import User
from judge.trace import as_uuid, trace
from memory import events
from memory.access import access_for_member


@page("judge/trace/<uuid:recall_id>/", name="judge_trace", audience=Audience.ADMINS)
def trace_page(request: ConsoleRequest, recall_id: UUID) -> HttpResponse:
    """A decision's ID leads to the same page as its recall's."""
    found = trace(
        organization_id=request.organization.id, any_id=recall_id, recall_event=events.RECALLED.name
    )
    if found.judgement:
        candidates = {each["note_id"]: each for each in found.judgement.local_order}
        readable = access_for_member(request.membership).notes().filter(id__in=candidates)
        for note_id, title in readable.values_list("id", "current__title"):
            candidates[note_id]["title"] = title
    asker = User.objects.filter(id__in=[as_uuid(found.actor.get("user_id"))]).first()
    return render(request, "console/judge/trace.html", {"trace": found, "asker": asker})
