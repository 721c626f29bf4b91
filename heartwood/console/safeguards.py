"""A person's own ways to sign in: two-step sign-in, and the link to the identity provider."""

from typing import Any

import segno
from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.hashers import make_password
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe
from django.views.decorators.debug import sensitive_post_parameters

from heartwood.console.errors import refusals_on
from heartwood.console.requests import ConsoleRequest
from heartwood.console.signing_in import CodeField, CodeForm, leave_for_provider, require_provider
from heartwood.models import SecondFactor
from heartwood.sign_in import identities, oidc, second_factor, steps
from heartwood.sign_in.sealing import seal, unseal


class ConfirmationForm(forms.Form):
    """Keeps someone who finds a signed-in browser from making the account theirs."""

    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, request: ConsoleRequest) -> None:
        super().__init__(request.POST or None)
        self.request = request

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        # Wrong ones count towards the sign-in throttle.
        user = self.request.user
        confirmed = auth.authenticate(self.request, username=user.username, password=password)
        if confirmed is None:
            raise forms.ValidationError("That is not your password.")
        if confirmed.password != user.password:  # Checking it has upgraded an older hash.
            user.password = confirmed.password
            auth.update_session_auth_hash(self.request, user)
        return password


class NewAppForm(ConfirmationForm):
    code = CodeField("The six digits that the app now shows.")
    field_order = ["code", "password"]


@sensitive_post_parameters()
def two_step(request: ConsoleRequest) -> HttpResponse:
    user = request.user
    if factor := SecondFactor.objects.filter(user=user).first():
        return render(request, "console/account/two_step_on.html", {"factor": factor})
    if not (settings.PASSWORD_SIGN_IN and user.has_usable_password()):
        return render(request, "console/account/two_step.html")

    # The form carries the key, so a mistake does not mean scanning a new one.
    purpose = f"new key of {user.id}"
    key = unseal(purpose, request.POST.get("key", "")) or second_factor.new_key()
    form = NewAppForm(request)
    if form.is_valid():
        with refusals_on(form):
            codes = second_factor.turn_on(
                user,
                key=key,
                code=form.cleaned_data["code"],
                password_hash=make_password(form.cleaned_data["password"]),
            )
            auth.update_session_auth_hash(request, user)
            return render(request, "console/account/recovery.html", {"codes": "\n".join(codes)})
    picture = segno.make_qr(second_factor.address_for_apps(user, key))
    context: dict[str, Any] = {
        "form": form,
        "key": key,
        "sealed_key": seal(purpose, key),
        "picture": mark_safe(picture.svg_inline(scale=4, light="#fff", title="QR code")),
    }
    return render(request, "console/account/two_step.html", context)


@sensitive_post_parameters()
def end_two_step(request: ConsoleRequest) -> HttpResponse:
    if not second_factor.is_on(request.user):
        return redirect("admin:two_step")
    form = CodeForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            second_factor.require_code(request.user, form.cleaned_data["code"])
            second_factor.turn_off(request.user)
            messages.success(request, "Two-step sign-in is off.")
            return redirect("admin:index")
    return render(request, "console/account/two_step_off.html", {"form": form})


@sensitive_post_parameters()
def link_account(request: ConsoleRequest) -> HttpResponse:
    require_provider()
    context: dict[str, Any] = {"issuer": settings.OIDC_ISSUER}
    if not identities.is_linked(request.user):
        form = context["form"] = ConfirmationForm(request)
        if form.is_valid():
            errand = oidc.Errand(
                then=steps.next_url(request, otherwise="admin:sso_link"),
                retry_url=request.get_full_path(),
                user_id=str(request.user.id),
            )
            return leave_for_provider(request, errand)
    return render(request, "console/account/sso_link.html", context)
