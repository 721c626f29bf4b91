"""The library's views for programs, with what they need to face strangers."""

import json
import logging
import math
from typing import Any

from django.db import DataError, InterfaceError, OperationalError, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.cache import add_never_cache_headers
from django.views import View
from oauth2_provider import views

from heartwood.console.throttle import client_address
from heartwood.errors import Invalid, Unavailable
from memory.oauth.clients import usable_metadata
from memory.oauth.expiry import drop_surplus_clients
from memory.oauth.throttle import NewClients

logger = logging.getLogger(__name__)

MAX_REGISTRATION_BYTES = 16 * 1024


class _OneTransaction(View):
    """Faults get OAuth's form, since a client that cannot read one may throw its tokens away."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            with transaction.atomic():
                response: Any = super().dispatch(request, *args, **kwargs)
        except (DataError, ValueError):
            # The library does not expect a null character, or credentials that are not ASCII.
            response = _error("invalid_request", "The request holds a character that it may not.")
        except (OperationalError, InterfaceError, Unavailable):
            logger.exception("The database failed on an OAuth request.")
            response = _error("temporarily_unavailable", "Try again in a moment.", status=503)
        if response.content:
            # The library leaves some of its errors marked as HTML.
            response["Content-Type"] = "application/json"
        add_never_cache_headers(response)
        return response


class Token(_OneTransaction, views.TokenView):
    def post(self, request: HttpRequest) -> Any:
        """Without the library's detour for devices."""
        return self.authorization_flow_token_response(request)


class Revocation(_OneTransaction, views.RevokeTokenView):
    pass


class Registration(_OneTransaction, views.DynamicClientRegistrationView):
    def post(self, request: HttpRequest) -> Any:
        throttle = NewClients()
        if not throttle.admits(client_address(request)):
            refusal = _error("temporarily_unavailable", "Too many registrations.", status=429)
            refusal["Retry-After"] = math.ceil(throttle.wait() or 60)
            return refusal
        try:
            request._body = json.dumps(usable_metadata(_metadata_in(request))).encode()
        except Invalid as problem:
            is_redirect = "redirect_uris" in problem.fields
            code = "invalid_redirect_uri" if is_redirect else "invalid_client_metadata"
            return _error(code, problem.message)
        drop_surplus_clients()
        response = super().post(request)
        if "client_secret" not in (reply := json.loads(response.content)):
            return response
        # RFC 7591 requires this beside a secret.
        return JsonResponse(reply | {"client_secret_expires_at": 0}, status=response.status_code)


class RegistrationRecord(_OneTransaction, views.DynamicClientRegistrationManagementView):
    """A registration's reply links here. What a member consented to must not change afterwards."""

    http_method_names = ["get"]


def _metadata_in(request: HttpRequest) -> dict[str, Any]:
    if len(request.body) > MAX_REGISTRATION_BYTES:
        raise Invalid("A registration may hold at most 16 KiB.")
    try:
        metadata = json.loads(request.body)
    except (ValueError, RecursionError):
        metadata = None
    if not isinstance(metadata, dict):
        raise Invalid("Send a JSON object.")
    return {name: value for name, value in metadata.items() if value is not None}


def _error(code: str, description: str, status: int = 400) -> HttpResponse:
    return JsonResponse({"error": code, "error_description": description}, status=status)
