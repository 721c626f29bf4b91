"""Undoing an agent: choose a time, preview, confirm."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from heartwood.console.actions import Action
from heartwood.console.errors import refusals_on
from heartwood.console.pages import find
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid
from memory.access import Access, access_for_member, with_own_end_users
from memory.console.actions import agent_actions, note_actions
from memory.console.agents import managed_tokens
from memory.console.notes.detail import changes_between
from memory.console.tracing.received import PAGE_SIZE
from memory.models import Note, Scope, Token
from memory.notes.end_user_titles import record_titles_shown
from memory.notes.revisions import origin_of_text
from memory.tracing.planning import Plan, Step, in_words, plan_round
from memory.tracing.recipients import by_agent, catch_up, check_against_chain
from memory.tracing.undoing import record_preview, undo
from memory.tracing.writes import AgentWrites

LOOKS_BACK = timedelta(days=1)
DIFFS_SHOWN = 10


class PeriodForm(forms.Form):
    since = forms.DateTimeField(
        label="Take back what it did since (UTC)",
        widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S"),
    )
    skip = forms.IntegerField(required=False, min_value=0)


@dataclass(kw_only=True)
class Row:
    """A step, with no more of its note than the viewer may read."""

    step: Step
    space: str = ""
    title: str | None = None
    unlinked: int = 0
    changes: dict[str, Any] | None = None


def undo_agent(request: ConsoleRequest, token_id: UUID) -> HttpResponse:
    token = find(managed_tokens(request).select_related("owner"), token_id)
    yesterday = timezone.now().replace(second=0, microsecond=0) - LOOKS_BACK
    form = PeriodForm(request.POST or {"since": yesterday, **request.GET.dict()})
    context: dict[str, Any] = {"token": token, "form": form, "back": _back(request, token)}
    if form.is_valid():
        with refusals_on(form):
            writes = AgentWrites(actor=request.actor, token=token, since=form.cleaned_data["since"])
            plan = plan_round(writes, skip=form.cleaned_data["skip"] or 0)
            if request.method == "POST":
                return _undo(request, plan)
            context |= _preview(request, plan) | _recipients(request, writes)
    if request.method == "POST":
        raise Invalid("Nothing was undone. Choose a time, and look at the preview first.")
    return render(request, "console/tracing/undo.html", context)


def undo_address(token_id: UUID, since: datetime | None = None) -> str:
    address = reverse("admin:agent_undo", args=[token_id])
    return f"{address}?{urlencode({'since': since.isoformat()})}" if since else address


def _undo(request: ConsoleRequest, plan: Plan) -> HttpResponse:
    token = plan.writes.token
    revoke = "revoke" in request.POST and token.revoked_at is None
    undone = undo(plan, seen=request.seen, revoke=revoke)
    messages.success(request, f"Undone: {in_words(undone.counts, undone.rejected)}.")
    if revoke:
        messages.success(request, f"Revoked the token of “{token.name}”.")
    if missed := len(undone.missed):
        messages.warning(request, f"{missed} note{pluralize(missed)} could not be changed.")
    return redirect(undo_address(token.id, plan.writes.since))


def _preview(request: ConsoleRequest, plan: Plan) -> dict[str, Any]:
    since = plan.writes.since.astimezone(UTC)
    reader = with_own_end_users(access_for_member(request.membership)).covering(
        {step.note.space_id for step in plan.steps}
    )
    rows = [_row(reader, step) for step in plan.steps]
    readable = [row for row in rows if row.title is not None]
    edits = [(row, row.step.wanted) for row in readable if row.step.wanted][:DIFFS_SHOWN]
    for row, wanted in edits:
        row.changes = changes_between(reader, row.step.note.current, wanted)
    theirs = {row.step.note.id: id_ for row in readable if (id_ := row.step.end_user_id)}
    record_titles_shown(actor=request.actor, shown=theirs)
    record_preview(actor=request.actor, shown=[row.step.note.current for row, _ in edits])
    return {
        "form": PeriodForm(initial={"since": since}),
        "since": since,
        "last_before": plan.writes.last_before(),
        "plan": plan,
        "counts": dict(plan.counts),
        "rows": rows,
        "left": sum(bool(step.left) for step in plan.steps),
        "shown_to": plan.skipped + len(rows),
    }


def _row(reader: Access, step: Step) -> Row:
    note, unlinked = step.note, step.unlinked
    if not reader.may_read(note.space_id, note.current.classification):
        return Row(step=step)
    return Row(
        step=step,
        space=reader.space_by_id(note.space_id).slug,
        title=note.current.title,
        unlinked=reader.notes(trashed=None).filter(id__in=unlinked).count() if unlinked else 0,
    )


def _recipients(request: ConsoleRequest, writes: AgentWrites) -> dict[str, Any]:
    coverage = catch_up(request.organization.id)
    page = Paginator(by_agent(writes.deliveries()), PAGE_SIZE).get_page(request.GET.get("page"))
    return {
        "coverage": coverage,
        "page": page,
        "recipients": check_against_chain(request.organization.id, list(page)),
    }


def _back(request: ConsoleRequest, token: Token) -> str:
    if token.owner_id == request.user.id:
        return reverse("admin:agent", args=[token.id])
    owner = request.organization.memberships.filter(user_id=token.owner_id).first()
    return reverse("admin:member", args=[owner.id]) if owner else reverse("admin:members")


@agent_actions.add
def undo_its_writes(request: ConsoleRequest, token: Token) -> Action | None:
    if token.scope == Scope.READ:
        return None
    return Action("Undo its writes…", undo_address(token.id), "history")


@note_actions.add
def undo_its_writer(request: ConsoleRequest, note: Note) -> Action | None:
    written = note.current
    if written.token_id is None:
        viewer = with_own_end_users(access_for_member(request.membership))
        written = origin_of_text(viewer.covering([note.space_id]), written)
    if written.token_id and managed_tokens(request).filter(id=written.token_id).exists():
        address = undo_address(written.token_id, written.created_at)
        return Action("Undo its agent…", address, "history")
    return None
