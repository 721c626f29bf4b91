"""Turns a token into an `Access`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.utils import timezone

from heartwood.actor import Actor, ActorKind
from heartwood.classification import Level
from heartwood.db import sql
from heartwood.errors import Invalid, Unauthenticated
from memory.access import Access, NamedEndUser, for_end_user, open_spaces, projects_among
from memory.models import MAX_END_USER_ID_CHARS, AdminKey, EndUser, Scope, Token

LAST_USED_PRECISION = timedelta(minutes=1)
OAUTH_ACCESS_PREFIX = "hw_oauth_"
END_USER_HEADER = "Heartwood-End-User"
END_USER_ID = re.compile(rf"[ -~]{{1,{MAX_END_USER_ID_CHARS}}}")


def access_for_token(token: Token, end_user_id: UUID | None = None) -> Access:
    """The token's rights, narrowed to those that its owner has now.

    An app's token has a personal space only with one of its end users.
    """
    access = _look_up(token.digest)[0]
    if end_user_id is None:
        return access
    own = EndUser.objects.filter(app=access.app_id, id=end_user_id)
    if (row := own.values_list("space__version", "space__epoch").first()) is None:
        raise Unauthenticated("This end user was erased.")
    return for_end_user(access, end_user_id, *row)


def _digest_of_pasted(secret: str) -> str:
    if secret.startswith(OAUTH_ACCESS_PREFIX):
        raise Unauthenticated("An OAuth token works only at /mcp. Use one from the Agents page.")
    return Token.digest_of(secret)


def authenticate(
    authorization: str,
    end_users: Sequence[str] = (),
    *,
    digest_of: Callable[[str], str] = _digest_of_pasted,
) -> Access:
    """Turn an Authorization header, and every end user header, into rights.

    It notes that the token was used. /mcp has its own `digest_of`, which also leads from OAuth's
    access tokens to their agents.
    """
    scheme, _, secret = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not secret:
        raise Unauthenticated("Send a token in the header 'Authorization: Bearer <token>'.")
    if secret.strip().startswith(AdminKey.SECRET_PREFIX):
        raise Unauthenticated("An admin key works only under /api/v1/admin/. Use an agent's token.")
    digest = digest_of(secret.strip())
    access, last_used_at = _look_up(digest)
    now = timezone.now()
    if last_used_at is None or now - last_used_at > LAST_USED_PRECISION:
        Token.objects.filter(digest=digest).update(last_used_at=now)
    return _serving(access, end_users) if end_users else access


def organization_of(authorization: str) -> UUID | None:
    """Whose work a request counts as, before its body is read. It grants nothing."""
    digest = Token.digest_of(authorization.strip().partition(" ")[2].strip())
    credentials = AdminKey.objects if AdminKey.SECRET_PREFIX in authorization else Token.objects
    tokens = credentials.filter(digest=digest, revoked_at=None)
    return tokens.values_list("organization_id", flat=True).first()


class _TokenRow(NamedTuple):
    id: str | UUID
    organization_id: str | UUID
    owner_id: str | UUID
    name: str
    scope: str
    clearance: int
    revoked_at: datetime | None
    expires_at: datetime | None
    last_used_at: datetime | None
    owner_clearance: int | None
    timezone: str
    app_id: str | UUID | None
    writes_to_projects: bool | None


# A row for each space that both the token and its owner may use, or one row with no space.
_TOKEN_AND_SPACES = """
    SELECT t.id, t.organization_id, t.owner_id, t.name, t.scope, t.clearance,
           t.revoked_at, t.expires_at, t.last_used_at, m.clearance, u.timezone,
           t.app_id, a.writes_to_projects,
           s.id, s.slug, g.can_write, s.version, s.epoch, s.review
    FROM memory_token t
    JOIN heartwood_user u ON u.id = t.owner_id
    LEFT JOIN memory_app a ON a.id = t.app_id
    LEFT JOIN heartwood_membership m
        ON m.organization_id = t.organization_id AND m.user_id = t.owner_id AND u.is_active
    LEFT JOIN memory_grant g
        ON g.membership_id = m.id
        AND (t.all_spaces
             OR g.space_id IN (SELECT space_id FROM memory_token_spaces WHERE token_id = t.id))
    LEFT JOIN memory_space s ON s.id = g.space_id
    WHERE t.digest = %s
"""


def _look_up(digest: str) -> tuple[Access, datetime | None]:
    """A token's rights, and when it was last used."""
    rows, width = sql.run(_TOKEN_AND_SPACES, [digest]), len(_TokenRow._fields)
    if not rows:
        raise Unauthenticated("This token is not known. Check that it was copied whole.")
    token = _TokenRow(*rows[0][:width])
    if token.revoked_at:
        raise Unauthenticated("This token was revoked. Ask its owner for a new one.")
    if token.expires_at and sql.as_moment(token.expires_at) <= timezone.now():
        raise Unauthenticated("This token has expired. Ask its owner for a new one.")
    if token.owner_clearance is None:
        raise Unauthenticated("This token's owner is no longer a member of the organization.")

    actor = Actor(
        kind=ActorKind.AGENT,
        organization_id=sql.as_uuid(token.organization_id),
        user_id=sql.as_uuid(token.owner_id),
        token_id=sql.as_uuid(token.id),
        agent_name=token.name,
        clearance=Level(min(token.clearance, token.owner_clearance)),
    )
    scope = Scope(token.scope)
    spaces = open_spaces((row[width:] for row in rows if row[width]), scope)
    access = Access(actor, scope, spaces, token.timezone)
    if token.app_id:
        shared = (
            space if token.writes_to_projects else replace(space, can_write=False)
            for space in projects_among(spaces)
        )
        access = replace(access, app_id=sql.as_uuid(token.app_id), spaces=tuple(shared))
    return access, token.last_used_at and sql.as_moment(token.last_used_at)


_END_USER_AND_SPACE = """
    SELECT e.id, e.erased_at, s.version, s.epoch
    FROM memory_enduser e LEFT JOIN memory_space s ON s.id = e.id
    WHERE e.app_id = %s AND e.digest = %s
"""


def _serving(access: Access, names: Sequence[str]) -> Access:
    """No refusal repeats the ID, since clients log what they are told."""
    if access.app_id is None:
        raise Invalid(f"Only an app's token may send {END_USER_HEADER}, and this one is no app's.")
    # Of two, one could be the end user's own, passed on by a proxy.
    if len(names) > 1 or not END_USER_ID.fullmatch(name := names[0]):
        raise Invalid(
            f"Send {END_USER_HEADER} once, with 1 to {MAX_END_USER_ID_CHARS} printable ASCII "
            "characters."
        )
    digest = EndUser.digest_of(access.app_id, name)
    while not (rows := sql.run(_END_USER_AND_SPACE, [access.app_id.hex, digest])):
        newcomer = EndUser(app_id=access.app_id, digest=digest, name=name)
        EndUser.objects.bulk_create([newcomer], ignore_conflicts=True)
    ((end_user_id, erased_at, version, epoch),) = rows
    named = replace(access, end_user=NamedEndUser(name, is_lately_erased=erased_at is not None))
    return for_end_user(named, sql.as_uuid(end_user_id), version, epoch)
