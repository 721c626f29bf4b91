"""The writes that wait, and deciding on them: one at a time, or those that are ticked."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from heartwood.console.errors import refusals_on
from heartwood.console.forms import ChangeForm
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import Invalid, Stale
from memory.access import Access
from memory.console.notes.forms import BodyField
from memory.console.review.cards import listed_card, whole_card
from memory.console.review.tabs import PAGE_SIZE, tabs
from memory.console.whose import access_of, memory_url
from memory.models import MAX_REASON_CHARS
from memory.review import deciding
from memory.review.cases import Case, case_of, find_case, in_order, record_shown, waiting
from memory.text.bodies import title_from
from memory.text.hidden import made_visible


class WordingForm(ChangeForm):
    title = forms.CharField(
        required=False, widget=forms.TextInput({"placeholder": "Taken from the first line"})
    )
    body = BodyField(label="Text", strip=False, widget=forms.Textarea({"rows": 12}))

    def __init__(self, request: ConsoleRequest, case: Case) -> None:
        outcome = case.outcome
        # Spelled out, or a reviewer would sign their name to characters that they cannot see.
        initial = {
            "title": ""
            if outcome.title == title_from(outcome.body)
            else made_visible(outcome.title),
            "body": made_visible(outcome.body),
            "seen": case.state,
        }
        is_sent = request.POST.get("do") == "reword"
        super().__init__(request.POST if is_sent else None, initial=initial)


def queue(request: ConsoleRequest) -> HttpResponse:
    access = access_of(request)
    proposals = in_order(waiting(access)).select_related("token__owner")
    page = Paginator(proposals, PAGE_SIZE).get_page(request.GET.get("page"))
    cases = [case_of(access, each) for each in page]
    record_shown(access, cases)
    context = {
        "page": page,
        "cards": [listed_card(access, case) for case in cases],
        "max_reason": MAX_REASON_CHARS,
    }
    return render(request, "console/review/queue.html", context | tabs(access))


def decide_ticked(request: ConsoleRequest) -> HttpResponse:
    access, ticked = access_of(request), _ticked(request)
    match request.POST.get("do"):
        case "approve":
            tally = deciding.approve_unchanged(access=access, proposal_ids=ticked)
            done, refusals = tally.approved, tally.refusals
            _report(request, "Approved", done, missed=len(ticked) - done - refusals.total())
            for message, count in refusals.items():
                messages.warning(request, f"{_writes(count)} not approved. {message}")
        case "reject":
            reason = request.POST.get("reason", "").strip()
            done = deciding.reject(access=access, proposal_ids=ticked, reason=reason)
            _report(request, "Rejected", done, missed=len(ticked) - done)
        case _:
            raise Invalid("Choose whether to approve or reject.")
    return redirect(memory_url(request, "review"))


def proposal(request: ConsoleRequest, proposal_id: UUID) -> HttpResponse:
    access = access_of(request)
    try:
        case = find_case(access, proposal_id)
    except Stale as decided:
        messages.info(request, decided.message)
        return redirect(memory_url(request, "review"))
    form = WordingForm(request, case)
    if request.method == "POST" and _approved(request, access, case, form):
        return redirect(memory_url(request, "review"))
    record_shown(access, [case])
    context = {"card": whole_card(access, case), "form": form, "max_reason": MAX_REASON_CHARS}
    return render(request, "console/review/proposal.html", context)


def _approved(request: ConsoleRequest, access: Access, case: Case, form: WordingForm) -> bool:
    proposal_id, seen = case.proposal.id, request.seen
    if not form.is_bound:
        deciding.approve(access=access, proposal_id=proposal_id, seen=seen)
        messages.success(request, "Approved 1 write.")
        return True
    if form.is_valid():
        wording = deciding.Wording(title=form.cleaned_data["title"], body=form.cleaned_data["body"])
        # A stale form comes back too, beside the newer text: what was typed is worth keeping.
        with refusals_on(form):
            try:
                deciding.approve(access=access, proposal_id=proposal_id, seen=seen, wording=wording)
            except Stale as stale:
                form.data = request.POST.dict() | {"seen": case.state}
                form.add_error(None, stale.message)
                return False
            messages.success(request, "Approved with your wording, and saved under your name.")
            return True
    return False


def _ticked(request: ConsoleRequest) -> set[UUID]:
    try:
        ticked = set(map(UUID, request.POST.getlist("proposal_id")))
    except ValueError:
        raise Invalid("That is not a proposal's ID.") from None
    if not 1 <= len(ticked) <= PAGE_SIZE:
        raise Invalid(f"Tick at least one write, and at most {PAGE_SIZE}.")
    return ticked


def _report(request: ConsoleRequest, verb: str, done: int, *, missed: int) -> None:
    if done:
        messages.success(request, f"{verb} {_writes(done)}.")
    if missed:
        messages.warning(request, f"Left alone {_writes(missed)} that no longer waited for you.")


def _writes(count: int) -> str:
    return f"{count} write{pluralize(count)}"
