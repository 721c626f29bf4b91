from argparse import ArgumentParser
from typing import Any

from heartwood.management.base import HeartwoodCommand, find_organization
from memory.accounts.domains import disallow_domain


class Command(HeartwoodCommand):
    help = "Stop people from joining an organization by an email domain."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("domain", metavar="DOMAIN")

    def handle(self, *, org: str, domain: str, **options: Any) -> None:
        organization = find_organization(org)
        disallow_domain(organization=organization, name=domain)
        self.stdout.write(f"Nobody joins {organization} by {domain} now. Its members stay.")
