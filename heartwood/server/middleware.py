from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from django.template.response import SimpleTemplateResponse
from django.urls import resolve

PROBES = ("/healthz", "/metrics")

View = Callable[[HttpRequest], HttpResponseBase]


def machine_routes(get_response: View) -> View:
    """Send programs' requests straight to their views, past the middleware made for browsers.

    They carry no cookies, so they need no session, CSRF or Host check. A load balancer may
    therefore probe by IP address, and an agent may use any name that reaches the server.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not (request.path_info.startswith("/api/v1/") or request.path_info in PROBES):
            return get_response(request)
        match = request.resolver_match = resolve(request.path_info)
        response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
        return response.render() if isinstance(response, SimpleTemplateResponse) else response

    return middleware
