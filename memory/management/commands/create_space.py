from argparse import ArgumentParser
from typing import Any

from heartwood.actor import Actor
from heartwood.management.base import HeartwoodCommand, find_member, find_organization
from memory.accounts.spaces import create_space


class Command(HeartwoodCommand):
    help = "Create a project space."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("slug", metavar="SPACE")
        parser.add_argument(
            "--member", action="append", default=[], metavar="USER", help="May read and write."
        )
        parser.add_argument(
            "--reader", action="append", default=[], metavar="USER", help="May only read."
        )

    def handle(
        self, *, org: str, slug: str, member: list[str], reader: list[str], **options: Any
    ) -> None:
        organization = find_organization(org)
        space = create_space(
            actor=Actor.operator(organization.id),
            organization=organization,
            slug=slug,
            writers=[find_member(organization, username) for username in member],
            readers=[find_member(organization, username) for username in reader],
        )
        self.stdout.write(f"Created the space {space} in {organization}.")
