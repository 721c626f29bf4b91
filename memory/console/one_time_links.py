"""Where one-time links lead: setting a password or linking an identity, and an invitation."""

from typing import Any, TypeVar
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.text import slugify

from heartwood.console.account import PASSWORD_HELP
from heartwood.console.errors import refusals_on
from heartwood.console.requests import ConsoleRequest, enter_organization
from heartwood.console.signing_in import CodeField, leave_for_provider
from heartwood.errors import NotFound
from heartwood.models import Membership, Organization, User
from heartwood.sign_in import oidc, second_factor, steps
from heartwood.sign_in.backends import BY_PASSWORD, BY_PROVIDER
from memory.accounts import invitations, newcomers, passwords

NEW_PASSWORD = forms.PasswordInput({"autocomplete": "new-password"}, render_value=False)


class UsernameForm(forms.Form):
    # Shown even where it cannot change, so that password managers save it.
    username = forms.CharField(widget=forms.TextInput({"autocomplete": "username"}))


AccountForm = TypeVar("AccountForm", bound=UsernameForm)


class NewPasswordForm(UsernameForm):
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
    links = bool(settings.OIDC_ISSUER) and ("sso" in request.GET or not settings.PASSWORD_SIGN_IN)
    form_class = UsernameForm if links else NewPasswordForm
    form = form_class(request.POST or None, initial={"username": user.username})
    form.fields["username"].disabled = True
    if second_factor.is_on(user):
        form.fields["code"] = CodeField()
    if form.is_valid():
        with refusals_on(form):
            second_factor.require_code(user, form.cleaned_data.get("code", ""))
            if links:
                return _link_identity(request, user, secret)
            return _set_password(request, user, secret, form.cleaned_data["password"])
    return render(request, "console/account/set_password.html", {"form": form, "links": links})


def _set_password(request: ConsoleRequest, user: User, secret: str, password: str) -> HttpResponse:
    user = passwords.set_password_by_link(user_id=user.id, secret=secret, password=password)
    steps.finish(request, user, backend=BY_PASSWORD)
    messages.success(request, f"Your password is set. Next time, sign in as {user.username}.")
    return redirect("admin:index")


def _link_identity(request: ConsoleRequest, user: User, secret: str) -> HttpResponse:
    errand = oidc.Errand(
        then=reverse("admin:index"),
        retry_url=request.get_full_path(),
        user_id=str(user.id),
        link_secret=secret,
    )
    return leave_for_provider(request, errand)


def join(request: ConsoleRequest, secret: str) -> HttpResponse:
    try:
        invitation = invitations.find_invitation(secret)
    except NotFound as refusal:
        return _dead_link(request, f"{refusal} Ask whoever sent it for a new one.")

    organization = invitation.organization
    context: dict[str, Any] = {"invitation": invitation}
    if request.user.is_authenticated:
        if request.method == "POST":
            return welcome(request, invitations.accept_invitation(secret=secret, user=request.user))
        joined = [membership.organization for membership in request.memberships]
        context["is_member"] = organization in joined
        return render(request, "console/account/join.html", context)

    if claims := steps.newcomer(request):
        form = suggest_username(UsernameForm(request.POST or None), claims.name, organization)
        context |= {"form": form, "claims": claims}
        if form.is_valid():
            with refusals_on(form):
                membership = newcomers.join_by_invitation(
                    claims=claims, secret=secret, username=form.cleaned_data["username"]
                )
                steps.finish(request, membership.user, backend=BY_PROVIDER)
                return welcome(request, membership)
    elif settings.PASSWORD_SIGN_IN:
        form = NewPasswordForm(request.POST or None)
        context["form"] = suggest_username(form, invitation.label, organization)
        if form.is_valid():
            with refusals_on(form):
                membership = invitations.accept_with_new_account(
                    secret=secret,
                    username=form.cleaned_data["username"],
                    password_hash=make_password(form.cleaned_data["password"]),
                )
                steps.finish(request, membership.user, backend=BY_PASSWORD)
                return welcome(request, membership)
    return render(request, "console/account/join.html", context)


def suggest_username(form: AccountForm, name: str, organization: Organization) -> AccountForm:
    ending = f"@{organization.slug}"
    form.initial["username"] = (slugify(name.partition("@")[0]).lstrip("_-") or "you") + ending
    form.fields["username"].help_text = f"Any name that ends with {ending}."
    return form


def welcome(request: ConsoleRequest, membership: Membership, then: str = "") -> HttpResponse:
    enter_organization(request, membership)
    messages.success(request, f"Welcome to {membership.organization}, {membership}.")
    return redirect(then or "admin:index")


def _dead_link(request: ConsoleRequest, text: str) -> HttpResponse:
    context = {"status": 404, "heading": "This link no longer works", "text": text}
    return render(request, "console/error.html", context, status=404)
