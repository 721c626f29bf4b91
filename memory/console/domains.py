"""For admins: whether the people of an allowed domain may join, and on what terms."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from heartwood.console.errors import refusals_on
from heartwood.console.forms import ChangeForm, LevelField
from heartwood.console.pages import find
from heartwood.console.requests import ConsoleRequest
from memory.accounts.domains import set_admission
from memory.console.spaces import project_spaces
from memory.models import Domain, Space


class AdmissionForm(ChangeForm):
    is_admitted = forms.BooleanField(
        required=False,
        help_text="They join as members, with no invitation. Turning this off removes nobody.",
    )
    clearance = LevelField(help_text="The most sensitive notes that they and their agents see.")
    spaces = forms.ModelMultipleChoiceField(
        Space.objects.none(),
        label="Spaces they may write to",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    barred_addresses = forms.CharField(
        label="Except these addresses",
        required=False,
        widget=forms.Textarea({"rows": 3, "spellcheck": "false"}),
        help_text="One a line. A removed member who used single sign-on is kept out anyway. "
        "List those who only had a password, because they would look like someone new.",
    )

    def __init__(self, request: ConsoleRequest, domain: Domain) -> None:
        initial = {
            "is_admitted": domain.is_admitted,
            "clearance": domain.clearance,
            "spaces": domain.spaces.all(),
            "barred_addresses": "\n".join(domain.barred_addresses),
            "seen": domain.version,
        }
        super().__init__(request.POST or None, initial=initial)
        self.fields["is_admitted"].label = f"Admit everyone with a verified address at {domain}"
        spaces: Any = self.fields["spaces"]
        spaces.queryset = project_spaces(request)


def admission(request: ConsoleRequest, domain_id: UUID) -> HttpResponse:
    domain = find(request.organization.domains.all(), domain_id)
    form = AdmissionForm(request, domain)
    if form.is_valid():
        with refusals_on(form):
            set_admission(
                actor=request.actor,
                domain=domain,
                is_admitted=form.cleaned_data["is_admitted"],
                clearance=form.cleaned_data["clearance"],
                spaces=list(form.cleaned_data["spaces"]),
                barred_addresses=form.cleaned_data["barred_addresses"].replace(",", " ").split(),
                seen=request.seen,
            )
            messages.success(request, f"Saved the terms for {domain}.")
            return redirect("admin:members")
    return render(request, "console/members/domain.html", {"domain": domain, "form": form})
