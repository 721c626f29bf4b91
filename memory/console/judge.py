"""The judge's preview and trace. They are here because they show notes."""

from uuid import UUID

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render

from audit import chain
from audit.chain.health import health_of
from audit.ids import id_in
from audit.proof.rows import Value
from heartwood.classification import Level
from heartwood.console.addresses import asked_in, sealed_address
from heartwood.console.forms import LevelField
from heartwood.console.requests import ConsoleRequest
from heartwood.models import User
from judge import health
from judge.calls.prepare import decide, request_body
from judge.events import PREVIEWED
from judge.models import Mode, Policy
from judge.policies import configured_destination, current_policy
from judge.review.trace import NoteRef, trace
from memory import events
from memory.access import Access, access_for_member
from memory.recall.judging import for_the_judge
from memory.recall.pipeline import examine
from memory.recall.question import MAX_QUERY_CHARS, Question

# Long enough for the scanner's first start.
CHECK_SECONDS = 25


class PreviewForm(forms.Form):
    query = forms.CharField(
        max_length=MAX_QUERY_CHARS,
        widget=forms.TextInput({"placeholder": "What an agent might ask", "autofocus": True}),
    )
    ceiling = LevelField(label="Egress ceiling")


def preview_page(request: ConsoleRequest) -> HttpResponse:
    policy = current_policy(request.organization.id)
    # Posted or sealed, so that the query stays out of logs and the browser's history.
    asked = asked_in(request)
    form = PreviewForm(asked or None, initial={"ceiling": policy.ceiling})
    context: dict[str, object] = {"form": form, "destination": configured_destination()}
    if form.is_valid():
        access = access_for_member(request.membership)
        context |= preview(access=access, policy=policy, **form.cleaned_data)
        context["reload_as"] = sealed_address(request, request.path, asked)
    return render(request, "console/judge/preview.html", context)


def preview(*, access: Access, policy: Policy, query: str, ceiling: Level) -> dict[str, object]:
    """The same stages as a real recall's, up to the request. Nothing is stored or sent."""
    outcome = examine(access=access, question=Question(query=query))
    candidates = for_the_judge(outcome.candidates)
    if not candidates:
        return {"no_candidates": True}
    saved_ceiling, policy.ceiling = Level(policy.ceiling), ceiling
    decision = decide(policy, query, candidates, CHECK_SECONDS)
    with transaction.atomic():
        shown: list[Value] = [
            {"note_id": str(each.note_id), "revision": each.revision} for each in candidates
        ]
        chain.append(PREVIEWED, actor=access.actor, data={"candidates": shown})
    return {
        "decision": decision,
        "saved_ceiling": None if saved_ceiling == ceiling else saved_ceiling,
        "is_off": policy.mode == Mode.OFF,
        "obstacles": [each for each in health.problems(policy) if each.stops_requests],
        "findings": decision.findings.most_common(),
        "blocking": [each for each in candidates if each.note_id in decision.blocking_notes],
        "memories": list(zip(candidates, decision.memories, strict=False)),
        "body": None if decision.reason else request_body(decision).decode(),
    }


def trace_page(request: ConsoleRequest, recall_id: UUID) -> HttpResponse:
    """A decision's ID leads to the same page as its recall's."""
    organization_id, searched = request.organization.id, events.SEARCHED.name
    found = trace(
        organization_id=organization_id,
        any_id=recall_id,
        read_events=[events.RECALLED.name, searched],
    )
    _add_titles(access_for_member(request.membership), found.notes)
    asker_id = id_in(str(found.opening.actor.get("user_id"))) if found.opening else None
    context = {
        "trace": found,
        "is_search": bool(found.opening and found.opening.event == searched),
        "asker": User.objects.filter(id__in=[asker_id]).first(),
        "chain": health_of(organization_id),
    }
    return render(request, "console/judge/trace.html", context)


def _add_titles(access: Access, notes: list[NoteRef]) -> None:
    """The title that each had then. Today's would name text that never left."""
    revisions = access.revisions().filter(
        note_id__in={each["note_id"] for each in notes},
        number__in={each["revision"] for each in notes},
    )
    known = {
        (note_id, number): {"title": title, "edited_since": number != newest}
        for note_id, number, title, newest in revisions.values_list(
            "note_id", "number", "title", "note__current__number"
        )
    }
    for each in notes:
        each.update(known.get((each["note_id"], each["revision"]), {"title": ""}))
