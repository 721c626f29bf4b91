from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import transaction

from heartwood.actor import Actor
from heartwood.management.base import (
    HeartwoodCommand,
    add_level_argument,
    find_organization,
    level_or_none,
)
from memory.accounts.members import add_member, find_or_create_user
from memory.accounts.passwords import password_link


class Command(HeartwoodCommand):
    help = "Add a user to an organization, with a personal space."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("username", metavar="USER")
        parser.add_argument("--admin", action="store_true", help="Make them an admin.")
        add_level_argument(
            parser, "--clearance", help="Default: internal; restricted for an admin."
        )

    def handle(
        self, *, org: str, username: str, admin: bool, clearance: str | None, **options: Any
    ) -> None:
        organization = find_organization(org)
        with transaction.atomic():
            user, is_new = find_or_create_user(username)
            add_member(
                actor=Actor.operator(organization.id),
                organization=organization,
                user=user,
                is_admin=admin,
                clearance=level_or_none(clearance),
            )
            # Inside the transaction, so that no new user is left without their link.
            link = password_link(user) if is_new else None
        self.stdout.write(f"Added {user.username} to {organization}.")
        if link:
            step = "set their password" if settings.PASSWORD_SIGN_IN else "link single sign-on"
            self.stdout.write(f"They {step} at this one-time link:\n{link}")
        else:
            self.stdout.write("The account already existed, so its password is unchanged.")
