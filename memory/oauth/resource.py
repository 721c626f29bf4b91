"""The one resource that OAuth's tokens are for, and its scopes."""

from oauth2_provider.oauth2_validators import validate_resource_as_url_prefix as is_within

from memory.models import Scope

PATH = "/mcp"
SCOPES = {Scope.READ: ["read"], Scope.WRITE: ["read", "write"]}


def is_same_resource(one: str, other: str) -> bool:
    """Clients differ in a host's case, a default port and a slash at the end."""
    try:
        return bool(is_within(one, [other]) and is_within(other, [one]))
    except ValueError:
        return False
