from argparse import ArgumentParser
from typing import Any

from heartwood.management.base import HeartwoodCommand, find_organization
from memory.accounts.domains import allow_domain


class Command(HeartwoodCommand):
    help = "Let an organization's admins admit the verified addresses of an email domain."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("domain", metavar="DOMAIN")

    def handle(self, *, org: str, domain: str, **options: Any) -> None:
        allowed = allow_domain(organization=find_organization(org), name=domain)
        self.stdout.write(
            f"An admin of {allowed.organization} can now admit {allowed} on the Members page."
        )
