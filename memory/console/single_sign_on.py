"""Where the identity provider sends people back to, and where those of an admitted domain join."""

from urllib.parse import urlsplit
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import Resolver404, resolve, reverse

from heartwood.console.errors import refusals_on
from heartwood.console.requests import ConsoleRequest
from heartwood.console.signing_in import require_provider, single_sign_on_failed
from heartwood.errors import Forbidden, Refusal
from heartwood.sign_in import identities, oidc, steps
from heartwood.sign_in.backends import BY_PROVIDER
from heartwood.sign_in.identities import Claims
from memory.accounts import domains, newcomers, passwords
from memory.console.one_time_links import UsernameForm, suggest_username, welcome


def callback(request: ConsoleRequest) -> HttpResponse:
    require_provider()
    retry_url = reverse("admin:login")
    try:
        arrival = oidc.Arrival(request)
        errand = arrival.errand
        retry_url = errand.retry_url
        act = _link_by_link if errand.link_secret else _link if errand.user_id else _sign_in
        return act(request, errand, arrival.claims())
    except Refusal as refusal:
        return single_sign_on_failed(request, refusal, retry_url)


def join(request: ConsoleRequest) -> HttpResponse:
    """The account is made only when asked for, because the person may have one to link."""
    require_provider()
    then = steps.next_url(request)
    if (claims := steps.newcomer(request)) is None:
        is_done = request.user.is_authenticated
        return redirect(then if is_done else steps.url_of_step("login", then))
    organizations = [domain.organization for domain in domains.admitting(claims)]
    link_url = steps.url_of_step("login", steps.url_of_step("sso_link", then))
    context = {"claims": claims, "organizations": organizations, "next": then, "link_url": link_url}
    if not organizations:
        return render(request, "console/account/sso_join.html", context, status=403)
    form = suggest_username(UsernameForm(request.POST or None), claims.name, organizations[0])
    if form.is_valid():
        with refusals_on(form):
            joined = newcomers.join_by_domain(claims=claims, username=form.cleaned_data["username"])
            steps.finish(request, joined[0].user, backend=BY_PROVIDER)
            return welcome(request, joined[0], then)
    return render(request, "console/account/sso_join.html", context | {"form": form})


def _sign_in(request: ConsoleRequest, errand: oidc.Errand, claims: Claims) -> HttpResponse:
    # An invitation's terms may be better than the domain's, so it goes first.
    is_invited = _is_invitation(errand.then)
    if (user := identities.user_of(claims)) is None:
        steps.keep_newcomer(request, claims)
        return redirect(errand.then if is_invited else steps.url_of_step("sso_join", errand.then))
    if not user.is_active:
        raise Forbidden("Your account here is disabled.")
    joined = [] if is_invited else domains.join_by_domain(user, claims)
    response = steps.pass_first_step(request, user, backend=BY_PROVIDER, then=errand.then)
    for membership in joined:
        messages.success(request, f"You have joined {membership.organization}.")
    return response


def _link(request: ConsoleRequest, errand: oidc.Errand, claims: Claims) -> HttpResponse:
    if str(request.user.pk) != errand.user_id:
        raise Forbidden("Your sign-in here has ended, so nothing was linked.")
    identities.link(request.user, claims)
    messages.success(request, f"Your account is now linked to {claims.name or 'the provider'}.")
    return redirect(errand.then)


def _link_by_link(request: ConsoleRequest, errand: oidc.Errand, claims: Claims) -> HttpResponse:
    user = passwords.link_identity_by_link(
        user_id=UUID(errand.user_id), secret=errand.link_secret, claims=claims
    )
    # The link's own page has asked for the code.
    steps.finish(request, user, backend=BY_PROVIDER)
    messages.success(request, "Your account is linked. Next time, choose single sign-on.")
    return redirect(errand.then)


def _is_invitation(url: str) -> bool:
    try:
        return resolve(urlsplit(url).path).view_name == "admin:join"
    except Resolver404:
        return False
