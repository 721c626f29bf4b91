"""Leads from an access token to its agent, whose rights are then looked up like any other's."""

import json
from uuid import UUID

from django.utils import timezone

from heartwood.db import sql
from heartwood.errors import Unauthenticated
from memory import authentication
from memory.models import Token
from memory.oauth.resource import is_same_resource

_AGENT = """
    SELECT t.organization_id, t.digest, a.expires, a.resource
    FROM oauth2_provider_accesstoken a
    JOIN oauth2_provider_refreshtoken r ON r.access_token_id = a.id
    JOIN memory_token t ON t.id = r.token_family
    WHERE a.token_checksum = %s
"""


def access_token_in(authorization: str) -> str | None:
    """The header's token, if it is OAuth's. Telling takes no query."""
    secret = authorization.strip().partition(" ")[2].strip()
    return secret if secret.startswith(authentication.OAUTH_ACCESS_PREFIX) else None


def agent_digest(access_token: str, *, resource: str) -> str:
    """The digest of the agent for which an access token stands at this resource."""
    rows = sql.run(_AGENT, [Token.digest_of(access_token)])
    if not rows:
        raise Unauthenticated("This access token no longer works. Refresh it, or connect again.")
    _, digest, expires, audience = rows[0]
    if sql.as_moment(expires) <= timezone.now():
        raise Unauthenticated("This access token has expired. Refresh it.")
    if not any(is_same_resource(resource, each) for each in json.loads(audience)):
        raise Unauthenticated("This access token is for another address. Connect again.")
    return str(digest)


def organization_of(authorization: str) -> UUID | None:
    """Whose work a request counts as, with a token of any kind. It grants nothing."""
    if not (access_token := access_token_in(authorization)):
        return authentication.organization_of(authorization)
    rows = sql.run(f"{_AGENT} AND t.revoked_at IS NULL", [Token.digest_of(access_token)])
    return sql.as_uuid(rows[0][0]) if rows else None
