"""Fetching a client's metadata document. The library keeps that away from private addresses."""

from typing import Any

from django.urls import reverse
from oauth2_provider.cimd import CIMDError, HostAllowlistCIMDPermission, SafeMetadataFetcher
from oauthlib.common import Request

from heartwood.errors import Invalid
from memory.oauth.clients import usable_metadata
from memory.oauth.throttle import NewClients


class Fetcher(SafeMetadataFetcher):
    def fetch(self, client_id: str) -> tuple[dict[str, Any], int]:
        document, max_age = super().fetch(client_id)
        # ChatGPT prefers to sign its requests, which the library cannot check, but offers not to.
        offered = document.get("token_endpoint_auth_methods_supported")
        if isinstance(offered, list) and "none" in offered:
            document["token_endpoint_auth_method"] = "none"
        try:
            return usable_metadata(document), max_age
        except Invalid as refusal:
            raise CIMDError(refusal.message) from None


class MayFetch(HostAllowlistCIMDPermission):
    """Only the consent page fetches, so no stranger can make the server connect anywhere."""

    def has_permission(self, request: Request, client_id: str) -> bool:
        return (
            request.uri.startswith(reverse("admin:connect"))
            and is_on_an_allowed_host(client_id)
            and NewClients().admits(request.headers["network"])
        )


def is_on_an_allowed_host(client_id: str) -> bool:
    try:
        return bool(HostAllowlistCIMDPermission().has_permission(None, client_id))
    except ValueError:
        return False
