"""The options that the import and export commands share."""

from argparse import ArgumentParser

from heartwood.errors import Forbidden, NotFound
from heartwood.management.base import find_member, find_organization
from heartwood.models import Membership
from memory.access import access_for_member


def add_member_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--org", required=True)
    parser.add_argument("--user", required=True, help="The member to act as, within their rights.")
    parser.add_argument("--space", type=str.lower, help="Default: their personal space.")


def acting_member(org: str, username: str, space: str | None) -> Membership:
    membership = find_member(find_organization(org), username)
    if not membership.user.is_active:
        raise Forbidden(f"The account of {username} is disabled.")
    slugs = [each.slug for each in access_for_member(membership).spaces]
    if space is not None and space not in slugs:
        raise NotFound(f"{username} has no space named {space!r}, only: {', '.join(slugs)}.")
    return membership
