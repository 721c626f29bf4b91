"""What a caller may read and write. Every look at notes starts from an `Access`."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches
from operator import itemgetter
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from heartwood import sql
from heartwood.actor import Actor, ActorKind
from heartwood.classification import Level
from heartwood.errors import Forbidden, Invalid, NotFound, Unauthenticated
from heartwood.models import Membership
from memory.models import PERSONAL, Grant, Note, Revision, Scope, Token

LAST_USED_PRECISION = timedelta(minutes=1)


@dataclass(frozen=True, slots=True)
class OpenSpace:
    """A space that the caller may read, as it stood when their rights were looked up."""

    id: UUID
    slug: str
    can_write: bool
    version: int
    epoch: UUID


@dataclass(frozen=True, slots=True)
class Access:
    """A caller's rights at one moment. Look them up afresh for each request."""

    actor: Actor
    scope: Scope
    spaces: tuple[OpenSpace, ...]

    def space(self, slug: str) -> OpenSpace:
        for space in self.spaces:
            if space.slug == slug:
                return space
        nearest = get_close_matches(slug, [space.slug for space in self.spaces], n=1)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else "whoami lists your spaces."
        raise NotFound.about("space", f"You have no space named {slug!r}. {hint}")

    def space_by_id(self, space_id: UUID) -> OpenSpace:
        return next(space for space in self.spaces if space.id == space_id)

    def spaces_to_read(self, slug: str | None) -> tuple[OpenSpace, ...]:
        return self.spaces if slug is None else (self.space(slug),)

    def space_to_write(self, slug: str | None) -> OpenSpace:
        if slug is None and all(space.slug != PERSONAL for space in self.spaces):
            raise Invalid.about(
                "space", "This token excludes the personal space, so name one. whoami lists them."
            )
        space = self.space(PERSONAL if slug is None else slug)
        self.require_write(space)
        return space

    def require_write(self, space: OpenSpace) -> None:
        if not space.can_write:
            raise Forbidden(f"You may read the space {space.slug!r}, but not write to it.")

    def notes(self, *, trashed: bool | None = False) -> QuerySet[Note]:
        """The notes that the caller may read: outside the trash, in it, or (None) either."""
        notes = Note.objects.filter(
            space_id__in=[space.id for space in self.spaces],
            current__classification__lte=self.actor.clearance,
        )
        return notes if trashed is None else notes.filter(trashed_at__isnull=not trashed)

    def note(self, note_id: UUID, *, trashed: bool | None = False) -> Note:
        try:
            return self.notes(trashed=trashed).select_related("current").get(id=note_id)
        except Note.DoesNotExist:
            raise NotFound.about("note_id", "There is no such note. Try search.") from None

    def revisions(self, note: Note) -> QuerySet[Revision]:
        """Lowering a note's classification does not open up what it said before."""
        return note.revisions.filter(classification__lte=self.actor.clearance)


def access_for_member(membership: Membership) -> Access:
    grants = Grant.objects.filter(membership=membership).values_list(
        "space_id", "space__slug", "can_write", "space__version", "space__epoch"
    )
    return Access(Actor.person(membership), Scope.WRITE, _open_spaces(grants, Scope.WRITE))


def access_for_token(token: Token) -> Access:
    """The token's rights, narrowed to those that its owner has now."""
    return _look_up(token.digest)[0]


def authenticate(authorization: str) -> Access:
    """Turn an Authorization header into rights, and note that the token was used."""
    scheme, _, secret = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not secret:
        raise Unauthenticated("Send a token in the header 'Authorization: Bearer <token>'.")
    digest = Token.digest_of(secret.strip())
    access, last_used_at = _look_up(digest)
    now = timezone.now()
    if last_used_at is None or now - last_used_at > LAST_USED_PRECISION:
        Token.objects.filter(digest=digest).update(last_used_at=now)
    return access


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


# A row for each space that both the token and its owner may use, or one row with no space.
_TOKEN_AND_SPACES = """
    SELECT t.id, t.organization_id, t.owner_id, t.name, t.scope, t.clearance,
           t.revoked_at, t.expires_at, t.last_used_at, m.clearance,
           s.id, s.slug, g.can_write, s.version, s.epoch
    FROM memory_token t
    JOIN heartwood_user u ON u.id = t.owner_id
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
    spaces = _open_spaces((row[width:] for row in rows if row[width]), scope)
    return Access(actor, scope, spaces), token.last_used_at and sql.as_moment(token.last_used_at)


def _open_spaces(grants: Iterable[tuple[Any, ...]], scope: Scope) -> tuple[OpenSpace, ...]:
    return tuple(
        OpenSpace(
            sql.as_uuid(space_id),
            slug,
            can_write and scope is Scope.WRITE,
            version,
            sql.as_uuid(epoch),
        )
        for space_id, slug, can_write, version, epoch in sorted(grants, key=itemgetter(1))
    )
