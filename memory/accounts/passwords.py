"""One-time links that set a password or link an identity. Only an operator makes them."""

from uuid import UUID

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from heartwood.errors import NotFound
from heartwood.models import User
from heartwood.sign_in import identities
from heartwood.sign_in.identities import Claims


def password_link(user: User) -> str:
    """It lasts three days, or until the user signs in or sets a password."""
    secret = default_token_generator.make_token(user)
    return settings.PUBLIC_URL + reverse("admin:set_password", args=[user.id, secret])


def user_for_link(user_id: UUID, secret: str) -> User:
    user = User.objects.filter(id=user_id, is_active=True).first()
    if user is None or not default_token_generator.check_token(user, secret):
        raise NotFound("This link was already used, or has expired.")
    return user


@transaction.atomic
def set_password_by_link(*, user_id: UUID, secret: str, password: str) -> User:
    user = _lock_user_for_link(user_id, secret)
    user.set_password(password)
    user.save(update_fields=["password"])
    return user


@transaction.atomic
def link_identity_by_link(*, user_id: UUID, secret: str, claims: Claims) -> User:
    user = _lock_user_for_link(user_id, secret)
    identities.link(user, claims)
    # This spends the link.
    user.last_login = timezone.now()
    user.save(update_fields=["last_login"])
    return user


def _lock_user_for_link(user_id: UUID, secret: str) -> User:
    """Of two people who send the same link at once, the second finds it used."""
    User.objects.select_for_update(no_key=True).filter(id=user_id).first()
    return user_for_link(user_id, secret)
