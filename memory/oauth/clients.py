"""What a client says of itself: cut down to what this server does, and put in words for people."""

import re
from typing import Any
from urllib.parse import urlsplit

from oauth2_provider.models import Application
from oauth2_provider.settings import oauth2_settings

from heartwood.environment import LOOPBACK_HOSTS
from heartwood.errors import Invalid

MAX_NAME_CHARS = 80
# Stricter than the library, so that a browser cannot read another host than the one that is shown.
REDIRECT = re.compile(r"[a-z-]+://([A-Za-z0-9.-]+|\[::1\])(:[0-9]{1,5})?([/?][!\"$-\[\]-~]*)?")


def usable_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """Real clients also list grants and addresses that are meant for other servers.

    The library would refuse the whole client for one of those, so they are left out.
    """
    grants, redirects = metadata.get("grant_types"), metadata.get("redirect_uris")
    if grants is not None and not (isinstance(grants, list) and "authorization_code" in grants):
        raise Invalid.about("grant_types", "It must include authorization_code.")
    usable = list(filter(is_safe_redirect, redirects)) if isinstance(redirects, list) else []
    if not usable:
        raise Invalid.about(
            "redirect_uris", "List an https address, or an http one on localhost or 127.0.0.1."
        )
    return metadata | {
        "grant_types": ["authorization_code"],
        "redirect_uris": usable,
        "client_name": _one_line(metadata.get("client_name")),
    }


def is_safe_redirect(uri: object) -> bool:
    """Whether a code that is sent there stays on the member's computer, or travels encrypted."""
    if not (isinstance(uri, str) and REDIRECT.fullmatch(uri)):
        return False
    parts = urlsplit(uri)
    try:
        parts.port  # noqa: B018
    except ValueError:
        return False
    if parts.scheme == "http":
        return parts.hostname in LOOPBACK_HOSTS
    return parts.scheme in oauth2_settings.ALLOWED_REDIRECT_URI_SCHEMES


def name_of(client: Application) -> str:
    return str(client.name or publisher_of(client) or "Unnamed client")[:MAX_NAME_CHARS]


def publisher_of(client: Application) -> str | None:
    """The host that serves the client's document. Nobody vouches for a client that registered."""
    if client.registration_source != Application.RegistrationSource.CIMD:
        return None
    host = urlsplit(client.client_id).hostname or ""
    return host.encode("ascii", "backslashreplace").decode()


def destination_of(redirect_uri: str) -> str:
    parts = urlsplit(redirect_uri)
    if parts.hostname in LOOPBACK_HOSTS and parts.scheme in ("http", "https"):
        return f"a local program ({parts.netloc})"
    if parts.scheme == "https":
        return parts.netloc.lower()
    return f"the program that opens {parts.scheme}:// links"


def _one_line(name: object) -> str:
    words = name.split() if isinstance(name, str) else []
    return "".join(filter(str.isprintable, " ".join(words)))[:MAX_NAME_CHARS].strip()
