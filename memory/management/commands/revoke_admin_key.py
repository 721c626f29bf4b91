from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from heartwood.actor import Actor
from heartwood.management.base import HeartwoodCommand, find_member, find_organization
from memory.accounts.admin_keys import revoke_admin_key, unrevoked_keys_of


class Command(HeartwoodCommand):
    help = "Revoke an admin's key, and withdraw its unused invitations. It stops working at once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("username", metavar="USER")
        parser.add_argument("name", metavar="NAME", help="The key's name.")

    def handle(self, *, org: str, username: str, name: str, **options: Any) -> None:
        organization = find_organization(org)
        member = find_member(organization, username)
        if (key := unrevoked_keys_of(member).filter(name=name.strip()).first()) is None:
            raise CommandError(f"{member} has no live admin key named {name!r}.")
        revoke_admin_key(actor=Actor.operator(organization.id), key=key)
        self.stdout.write(f"Revoked the admin key {name!r} of {member}.")
