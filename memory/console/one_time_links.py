"""Where one-time links lead: setting a password, and accepting an invitation."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import auth, messages
from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from heartwood.console.account import PASSWORD_HELP
from heartwood.console.errors import refusals_on
from heartwood.console.requests import ConsoleRequest, enter_organization
from heartwood.errors import NotFound
from heartwood.models import Membership, User
from memory.accounts import invitations, passwords
from memory.models import Invitation

NEW_PASSWORD = forms.PasswordInput({"autocomplete": "new-password"}, render_value=False)


class NewPasswordForm(forms.Form):
    # Shown even where it cannot change, so that password managers save it.
    username = forms.CharField(widget=forms.TextInput({"autocomplete": "username"}))
    password = forms.CharField(strip=False, widget=NEW_PASSWORD, help_text=PASSWORD_HELP)
    password_again = forms.CharField(strip=False, widget=NEW_PASSWORD)

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        validate_password(password, User(username=self.cleaned_data.get("username", "")))
        return password

    def clean_password_again(self) -> str:
        again: str = self.cleaned_data["password_again"]
        if again != self.cleaned_data.get("password", again):
            raise forms.ValidationError("The two passwords differ.")
        return again


def set_password(request: ConsoleRequest, user_id: UUID, secret: str) -> HttpResponse:
    try:
        user = passwords.user_for_link(user_id, secret)
    except NotFound as refusal:
        return _dead_link(request, f"{refusal} Sign in, or ask the operator for a new link.")
    form = NewPasswordForm(request.POST or None, initial={"username": user.username})
    form.fields["username"].disabled = True
    if form.is_valid():
        password = form.cleaned_data["password"]
        user = passwords.set_password_by_link(user_id=user_id, secret=secret, password=password)
        _sign_in(request, user)
        messages.success(request, f"Your password is set. Next time, sign in as {user.username}.")
        return redirect("admin:index")
    return render(request, "console/account/set_password.html", {"form": form})


def join(request: ConsoleRequest, secret: str) -> HttpResponse:
    try:
        invitation = invitations.find_invitation(secret)
    except NotFound as refusal:
        return _dead_link(request, f"{refusal} Ask whoever sent it for a new one.")

    context: dict[str, Any] = {"invitation": invitation}
    if request.user.is_authenticated:
        if request.method == "POST":
            return _welcome(
                request, invitations.accept_invitation(secret=secret, user=request.user)
            )
        joined = [membership.organization for membership in request.memberships]
        context["is_member"] = invitation.organization in joined
        return render(request, "console/account/join.html", context)

    form = context["form"] = _new_account_form(request, invitation)
    if form.is_valid():
        with refusals_on(form):
            membership = invitations.accept_with_new_account(
                secret=secret,
                username=form.cleaned_data["username"],
                password_hash=make_password(form.cleaned_data["password"]),
            )
            _sign_in(request, membership.user)
            return _welcome(request, membership)
    return render(request, "console/account/join.html", context)


def _new_account_form(request: ConsoleRequest, invitation: Invitation) -> NewPasswordForm:
    ending = f"@{invitation.organization.slug}"
    name = slugify(invitation.label.partition("@")[0]).lstrip("_-") or "you"
    form = NewPasswordForm(request.POST or None, initial={"username": name + ending})
    form.fields["username"].help_text = f"Any name that ends with {ending}."
    return form


def _sign_in(request: ConsoleRequest, user: User) -> None:
    auth.login(request, user, backend="django.contrib.auth.backends.ModelBackend")


def _welcome(request: ConsoleRequest, membership: Membership) -> HttpResponse:
    enter_organization(request, membership)
    messages.success(request, f"Welcome to {membership.organization}, {membership}.")
    return redirect("admin:index")


def _dead_link(request: ConsoleRequest, text: str) -> HttpResponse:
    context = {"status": 404, "heading": "This link no longer works", "text": text}
    return render(request, "console/error.html", context, status=404)
