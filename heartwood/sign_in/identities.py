"""Which account an identity at the provider belongs to. An email address never decides that."""

from dataclasses import dataclass

from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY, SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import IntegrityError, transaction

from heartwood.errors import Conflict
from heartwood.models import Identity, User
from heartwood.sign_in.backends import BY_PROVIDER


@dataclass(frozen=True, kw_only=True)
class Claims:
    """What the provider says of a person. The address is empty unless it has verified it."""

    issuer: str
    subject: str
    verified_address: str
    name: str


def user_of(claims: Claims) -> User | None:
    linked = User.objects.filter(
        identities__issuer=claims.issuer, identities__subject=claims.subject
    )
    return linked.first()


def is_linked(user: User) -> bool:
    return user.identities.filter(issuer=settings.OIDC_ISSUER).exists()


def link(user: User, claims: Claims) -> None:
    try:
        Identity.objects.get_or_create(user=user, issuer=claims.issuer, subject=claims.subject)
    except IntegrityError:
        taken = (
            "That identity at the provider is linked to another account here."
            if user_of(claims)
            else f"{user.username} is linked to another identity at the provider."
        )
        raise Conflict(f"{taken} The server’s operator can unlink it.") from None


@transaction.atomic
def unlink(user: User) -> None:
    """Only an operator does this. A removed member could otherwise come back as someone new."""
    deleted, _ = user.identities.all().delete()
    if not deleted:
        raise Conflict(f"{user.username} is not linked to single sign-on.")
    # These would count again once the account was linked to someone else.
    theirs = {(SESSION_KEY, str(user.id)), (BACKEND_SESSION_KEY, BY_PROVIDER)}
    for session in Session.objects.all():
        held = session.get_decoded()
        if all(held.get(key) == value for key, value in theirs):
            session.delete()
