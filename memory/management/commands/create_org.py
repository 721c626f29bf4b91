from argparse import ArgumentParser
from typing import Any

from heartwood.management.base import HeartwoodCommand
from memory.accounts.organizations import create_organization


class Command(HeartwoodCommand):
    help = "Create an organization."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")

    def handle(self, *, org: str, **options: Any) -> None:
        self.stdout.write(f"Created the organization {create_organization(slug=org)}.")
