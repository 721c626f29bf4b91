from argparse import ArgumentParser
from typing import Any

from heartwood.actor import Actor
from heartwood.management.base import HeartwoodCommand, find_member, find_organization
from memory.accounts.domains import way_back_in
from memory.accounts.members import is_last_admin, remove_member


class Command(HeartwoodCommand):
    help = "End a member's access to an organization, and revoke their tokens."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("username", metavar="USER")

    def handle(self, *, org: str, username: str, **options: Any) -> None:
        organization = find_organization(org)
        membership = find_member(organization, username)
        was_last_admin = is_last_admin(membership)
        remove_member(actor=Actor.operator(organization.id), membership=membership)
        self.stdout.write(f"Removed {membership} from {organization} and revoked their tokens.")
        if warning := way_back_in(membership):
            self.stdout.write(warning)
        if was_last_admin:
            self.stdout.write(
                f"{organization} now has no admin. Add one with create_member --admin."
            )
