"""One-time links that set a password. Only an operator makes them, never an admin."""

from uuid import UUID

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse

from heartwood.errors import NotFound
from heartwood.models import User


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
    # Of two people who send the same link at once, the second finds it used.
    User.objects.select_for_update(no_key=True).filter(id=user_id).first()
    user = user_for_link(user_id, secret)
    user.set_password(password)
    user.save(update_fields=["password"])
    return user
