"""The pages of a sign-in: the password, leaving for the identity provider, and the code."""

from django import forms
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from heartwood.console.errors import NOT_FOUND, plain_words, refusals_on
from heartwood.console.requests import ConsoleRequest
from heartwood.errors import NotFound, Refusal
from heartwood.models import User
from heartwood.sign_in import oidc, second_factor, steps
from heartwood.sign_in.backends import BY_PASSWORD


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That username and password do not match. If you joined by invitation, "
        "your username ends with your organization, as in sam@acme.",
    }

    def clean_username(self) -> str:
        typed: str = self.cleaned_data["username"]
        user = User.objects.filter(username=typed).first()
        user = user or User.objects.filter(username__iexact=typed).first()
        return user.username if user else typed


class CodeField(forms.CharField):
    def __init__(
        self,
        help_text: str = "From your authenticator app, or one of your recovery codes.",
        *,
        autofocus: bool = False,
    ) -> None:
        hints = {"autocomplete": "one-time-code", "spellcheck": "false", "autofocus": autofocus}
        super().__init__(max_length=40, help_text=help_text, widget=forms.TextInput(hints))


class CodeForm(forms.Form):
    code = CodeField(autofocus=True)


def ways_to_sign_in(request: HttpRequest) -> dict[str, bool]:
    """A context processor."""
    return {"passwords_are_on": settings.PASSWORD_SIGN_IN, "sso_is_on": bool(settings.OIDC_ISSUER)}


@sensitive_post_parameters()
def sign_in(request: ConsoleRequest) -> HttpResponse:
    then = steps.next_url(request)
    is_sent = request.method == "POST" and settings.PASSWORD_SIGN_IN
    form = SignInForm(request, request.POST if is_sent else None)
    if form.is_valid():
        return steps.pass_first_step(request, form.get_user(), backend=BY_PASSWORD, then=then)
    return render(request, "console/account/sign_in.html", {"form": form, "next": then})


@sensitive_post_parameters()
def ask_for_code(request: ConsoleRequest) -> HttpResponse:
    then = steps.next_url(request)
    if (awaited := steps.awaiting_code(request)) is None:
        is_done = request.user.is_authenticated
        return redirect(then if is_done else steps.url_of_step("login", then))
    user, backend = awaited
    form = CodeForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            second_factor.require_code(user, form.cleaned_data["code"])
            steps.finish(request, user, backend=backend)
            return redirect(then)
    context = {"form": form, "next": then, "username": user.username}
    return render(request, "console/account/code.html", context)


def sign_out(request: ConsoleRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("admin:login")


def begin_single_sign_on(request: ConsoleRequest) -> HttpResponse:
    require_provider()
    then = steps.next_url(request)
    errand = oidc.Errand(then=then, retry_url=steps.url_of_step("login", then))
    return leave_for_provider(request, errand)


def require_provider() -> None:
    if not settings.OIDC_ISSUER:
        raise NotFound(NOT_FOUND)


def leave_for_provider(request: ConsoleRequest, errand: oidc.Errand) -> HttpResponse:
    """A page that moves on by itself. `form-action` would stop a redirect to another host."""
    steps.expire_soon(request)
    try:
        url = oidc.departure_url(request, errand)
    except Refusal as refusal:
        return single_sign_on_failed(request, refusal, errand.retry_url)
    response = render(request, "console/account/leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response


def single_sign_on_failed(
    request: ConsoleRequest, refusal: Refusal, retry_url: str
) -> HttpResponse:
    context = {"text": plain_words(refusal), "retry_url": retry_url}
    return render(request, "console/account/sso_failed.html", context, status=refusal.status)
