"""Accounts without a password, for people whom the identity provider vouches for."""

from django.contrib.auth.hashers import make_password
from django.db import transaction

from heartwood.errors import Conflict, Forbidden
from heartwood.models import Membership, User
from heartwood.sign_in import identities
from heartwood.sign_in.identities import Claims
from memory.accounts import domains, invitations
from memory.accounts.names import clean_invited_username
from memory.accounts.organizations import lock_organization

NOT_ADMITTED = "No organization here admits your address. Ask an admin for an invitation."


@transaction.atomic
def join_by_invitation(*, claims: Claims, secret: str, username: str) -> Membership:
    membership = invitations.accept_with_new_account(
        secret=secret, username=username, password_hash=make_password(None)
    )
    identities.link(membership.user, claims)
    return membership


@transaction.atomic
def join_by_domain(*, claims: Claims, username: str) -> list[Membership]:
    if not (admitting := domains.admitting(claims)):
        raise Forbidden(NOT_ADMITTED)
    organization = admitting[0].organization
    lock_organization(organization.id)
    username = clean_invited_username(username, organization.slug)
    if User.objects.filter(username__iexact=username).exists():
        raise Conflict.about("username", "That username is taken. If it is yours, see below.")
    user = User.objects.create_user(username)
    identities.link(user, claims)
    if not (memberships := domains.join_by_domain(user, claims)):
        raise Forbidden(NOT_ADMITTED)
    return memberships
