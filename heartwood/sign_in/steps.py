"""What a browser has proved so far. Every sign-in ends here, so that none can skip its code."""

from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from heartwood.models import User
from heartwood.sign_in import second_factor
from heartwood.sign_in.identities import Claims
from heartwood.sign_in.sealing import seal, unseal

STEP_SECONDS = 600
AWAITING_CODE, NEWCOMER = "awaiting_code", "newcomer"


def next_url(request: HttpRequest, otherwise: str = "admin:index") -> str:
    """Where the person was going, if that is on this server."""
    wanted = request.POST.get("next", request.GET.get("next", ""))
    is_ours = url_has_allowed_host_and_scheme(wanted, {request.get_host()}, request.is_secure())
    # `redirect` would take a bare word for the name of a view.
    return wanted if is_ours and "/" in wanted else reverse(otherwise)


def url_of_step(page: str, then: str) -> str:
    return f"{reverse(f'admin:{page}')}?{urlencode({'next': then}, safe='/')}"


def pass_first_step(request: HttpRequest, user: User, *, backend: str, then: str) -> HttpResponse:
    if not second_factor.is_on(user):
        finish(request, user, backend=backend)
        return redirect(then)
    _keep(request, AWAITING_CODE, [str(user.id), backend, user.get_session_auth_hash()])
    return redirect(url_of_step("sign_in_code", then))


def awaiting_code(request: HttpRequest) -> tuple[User, str] | None:
    """Who passed the first step, and by which backend, if that would still let them in."""
    if (kept := _kept(request, AWAITING_CODE)) is None:
        return None
    user_id, backend, password_digest = kept
    if backend not in settings.AUTHENTICATION_BACKENDS:
        return None
    user = auth.load_backend(backend).get_user(user_id)
    if user is None or user.get_session_auth_hash() != password_digest:
        return None
    return user, backend


def finish(request: HttpRequest, user: User, *, backend: str) -> None:
    """The caller has asked for the user's code, if they have a second factor."""
    auth.login(request, user, backend=backend)
    for step in (AWAITING_CODE, NEWCOMER):
        request.session.pop(step, None)
    request.session.set_expiry(None)


def keep_newcomer(request: HttpRequest, claims: Claims) -> None:
    """The provider vouches for someone who has no account here yet."""
    _keep(request, NEWCOMER, asdict(claims))


def newcomer(request: HttpRequest) -> Claims | None:
    kept = _kept(request, NEWCOMER)
    return Claims(**kept) if kept and kept["issuer"] == settings.OIDC_ISSUER else None


def expire_soon(request: HttpRequest) -> None:
    """A stranger can begin a sign-in, and so make a session. That one need not last for weeks."""
    if not request.user.is_authenticated:
        request.session.set_expiry(STEP_SECONDS)


def _keep(request: HttpRequest, step: str, value: object) -> None:
    # A new session, so that nobody who knew the old one shares what was just proved.
    auth.logout(request)
    request.session[step] = seal(step, value)
    expire_soon(request)


def _kept(request: HttpRequest, step: str) -> Any:
    return unseal(step, request.session.get(step, ""), max_seconds=STEP_SECONDS)
