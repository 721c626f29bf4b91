"""The opt-in page, and what the home page says when an opt-in is not working."""

from collections.abc import Iterator

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from heartwood.console import home
from heartwood.console.forms import ChangeForm, LevelField
from heartwood.console.requests import Audience, ConsoleRequest
from judge import health
from judge.admin import judged_recalls
from judge.egress import scanner
from judge.models import Mode
from judge.policies import (
    active_policy,
    configured_destination,
    current_policy,
    require_version,
    set_policy,
)
from judge.review.index import as_recorded
from judge.values import MAX_CANDIDATES

RECENT_RECALLS = 6


class PolicyForm(ChangeForm):
    mode = forms.TypedChoiceField(choices=Mode.choices, coerce=Mode)
    ceiling = LevelField(
        label="Egress ceiling",
        help_text="A recall stays local if any of its candidates is classified above this.",
    )
    # The confirmation sends back the host that it showed, so consent is never given to another.
    consents_to = forms.CharField(required=False)
    raises_to = LevelField(blank="Not confirmed")


def policy_page(request: ConsoleRequest) -> HttpResponse:
    policy, destination = current_policy(request.organization.id), configured_destination()
    form = PolicyForm(
        request.POST if request.method == "POST" else None,
        initial={"mode": policy.mode, "ceiling": policy.ceiling, "seen": policy.version},
    )
    context = {
        "policy": policy,
        "form": form,
        "destination": destination,
        "max_candidates": MAX_CANDIDATES,
        "deadline_ms": settings.JUDGE_DEADLINE_MS,
        "model": settings.JUDGE_MODEL,
    }
    if not form.is_valid():
        context |= {
            "problems": health.problems(policy),
            "recent": as_recorded(policy.pk, list(judged_recalls(request)[:RECENT_RECALLS])),
        }
        return render(request, "console/judge/policy.html", context)

    mode, ceiling = form.cleaned_data["mode"], form.cleaned_data["ceiling"]
    consented = destination in (policy.destination, form.cleaned_data["consents_to"])
    is_raised = ceiling > policy.ceiling
    if (mode is not Mode.OFF and not consented) or (
        is_raised and form.cleaned_data["raises_to"] != ceiling
    ):
        # Nobody should be asked to confirm what would then be refused.
        require_version(request.seen, policy)
        context |= {
            "is_raised": is_raised,
            "starts_sending": mode is not Mode.OFF and not consented,
        }
        return render(request, "console/judge/confirm.html", context)
    if mode is not Mode.OFF:
        scanner.warm()
    saved = set_policy(
        actor=request.actor,
        organization_id=request.organization.id,
        mode=mode,
        ceiling=ceiling,
        seen=request.seen,
    )
    if saved.version == policy.version:
        messages.info(request, "Nothing was changed.")
    else:
        messages.success(request, f"Saved as version {saved.version}. The mode is {mode}.")
    return redirect("admin:judge")


@home.attention(Audience.ADMINS)
def judge_not_working(request: ConsoleRequest) -> Iterator[home.Attention]:
    policy = active_policy(request.organization.id)
    if policy and (problems := health.problems(policy)):
        yield home.Attention(
            title="The judge is not working",
            detail=problems[0].text,
            url=reverse("admin:judge"),
            icon="judge",
        )
