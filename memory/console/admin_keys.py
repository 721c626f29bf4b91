"""For admins: making and revoking the keys of the management API."""

from collections.abc import Iterator
from datetime import timedelta
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from heartwood.console import home
from heartwood.console.errors import refusals_on
from heartwood.console.pages import find
from heartwood.console.requests import ConsoleRequest
from memory.accounts import admin_keys
from memory.accounts.names import MAX_NAME
from memory.console.agents import WEEK


class KeyForm(forms.Form):
    name = forms.CharField(
        max_length=MAX_NAME,
        help_text="Shown in the chain beside what the key does.",
        widget=forms.TextInput(
            {"placeholder": "Onboarding script", "autocomplete": "off", "autofocus": True}
        ),
    )
    access = forms.ChoiceField(choices=[("read", "Read only"), ("write", "Read and change")])
    days = forms.TypedChoiceField(
        label="Expires",
        required=False,
        coerce=int,
        empty_value=None,
        choices=[("", "Never"), *((days, f"In {days} days") for days in (7, 30, 90, 365))],
    )


def new_key(request: ConsoleRequest) -> HttpResponse:
    form = KeyForm(request.POST or None, initial={"access": "read"})
    if form.is_valid():
        chosen = form.cleaned_data
        with refusals_on(form):
            key, secret = admin_keys.create_admin_key(
                actor=request.actor,
                membership=request.membership,
                name=chosen["name"],
                is_read_only=chosen["access"] == "read",
                expires_at=chosen["days"] and timezone.now() + timedelta(days=chosen["days"]),
            )
            members = settings.PUBLIC_URL + reverse("management:members-list")
            # No redirect: the secret would have to be stored to survive one.
            context = {
                "key": key,
                "secret": secret,
                "example": f'curl -s {members} \\\n  -H "Authorization: Bearer {secret}"',
            }
            return render(request, "console/admin_keys/created.html", context)
    return render(request, "console/admin_keys/new.html", {"form": form})


def revoke(request: ConsoleRequest, key_id: UUID) -> HttpResponse:
    key = find(request.organization.admin_keys.all(), key_id)
    admin_keys.revoke_admin_key(actor=request.actor, key=key)
    messages.success(request, f"Revoked the key “{key.name}”.")
    return redirect("admin:admin_keys")


@home.attention()
def expiring_keys(request: ConsoleRequest) -> Iterator[home.Attention]:
    if not request.actor.is_admin:
        return
    now = timezone.now()
    for key in admin_keys.unrevoked_keys_of(request.membership).filter(
        last_used_at__isnull=False, expires_at__range=(now - WEEK, now + WEEK / 2)
    ):
        state = "has expired" if key.has_expired else "expires soon"
        yield home.Attention(
            title=f"The admin key “{key.name}” {state}",
            detail="Make a new one if it is still in use, and revoke this one.",
            url=reverse("admin:admin_keys"),
            icon="key",
        )
