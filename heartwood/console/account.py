"""Changing a password or a time zone, and switching organization."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from heartwood.console.requests import ConsoleRequest, enter_organization
from heartwood.errors import Forbidden, NotFound
from heartwood.models import User
from heartwood.timezones import timezone_names

PASSWORD_HELP = "At least 8 characters. Not a common password, all digits or like your username."


class ChangePasswordForm(PasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["old_password"].label = "Current password"
        self.fields["new_password1"].help_text = PASSWORD_HELP
        self.fields["new_password2"].label = "New password again"
        self.fields["new_password2"].help_text = ""


class TimeZoneForm(forms.Form):
    timezone = forms.ChoiceField(
        label="Time zone",
        choices=lambda: [(name, name.replace("_", " ")) for name in timezone_names()],
        help_text='When your agents ask about "yesterday" or a date, days begin at midnight here.',
    )


@sensitive_post_parameters()
def change_password(request: ConsoleRequest) -> HttpResponse:
    if not (settings.PASSWORD_SIGN_IN and request.user.has_usable_password()):
        raise Forbidden("You sign in with single sign-on, so there is no password to change here.")
    form = ChangePasswordForm(request.user, request.POST or None)
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed. Other browsers are signed out.")
        return redirect("admin:index")
    return render(request, "console/account/password.html", {"form": form})


def change_timezone(request: ConsoleRequest) -> HttpResponse:
    form = TimeZoneForm(request.POST or None, initial={"timezone": request.user.timezone})
    if form.is_valid():
        name = form.cleaned_data["timezone"]
        User.objects.filter(id=request.user.id).update(timezone=name)
        messages.success(request, f"Dates in your agents' questions are now read in {name}.")
        return redirect("admin:index")
    return render(request, "console/account/timezone.html", {"form": form})


def switch_organization(request: ConsoleRequest) -> HttpResponse:
    for membership in request.memberships:
        if membership.organization.slug == request.POST.get("organization"):
            enter_organization(request, membership)
            return redirect("admin:index")
    raise NotFound("You are not a member of that organization.")
