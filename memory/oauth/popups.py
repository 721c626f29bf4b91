"""Lets a web client that opened the consent in a popup hear back from it."""

from django.http import HttpRequest, HttpResponseBase

from heartwood.server.middleware import View

WAY_TO_CONSENT = {
    "oauth2_provider:authorize",
    *("admin:login", "admin:sign_in_code", "admin:connect"),
    *("admin:sso_begin", "admin:sso_callback", "admin:sso_join", "admin:sso_link"),
}


def keep_opener(get_response: View) -> View:
    """One reply with Django's `same-origin`, even a redirect, cuts a popup off for good.

    A middleware, so that it also covers the refusal of an expired form, and a lock-out.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if request.resolver_match and request.resolver_match.view_name in WAY_TO_CONSENT:
            response["Cross-Origin-Opener-Policy"] = "unsafe-none"
        return response

    return middleware
