from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from heartwood.actor import Actor
from heartwood.management.base import HeartwoodCommand, find_member, find_organization
from memory.accounts.tokens import revoke_token


class Command(HeartwoodCommand):
    help = "Revoke a member's token. It stops working at once, on every server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("username", metavar="USER")
        parser.add_argument("name", metavar="NAME", help="The agent's name.")

    def handle(self, *, org: str, username: str, name: str, **options: Any) -> None:
        organization = find_organization(org)
        member = find_member(organization, username)
        token = organization.tokens.filter(
            owner=member.user, name=name.strip(), revoked_at=None
        ).first()
        if token is None:
            raise CommandError(f"{member} has no live token named {name!r}.")
        revoke_token(actor=Actor.operator(organization.id), token=token)
        self.stdout.write(f"Revoked the token {name!r} of {member}.")
