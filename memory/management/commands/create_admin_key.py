from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.core.management import CommandError
from django.utils import timezone

from heartwood.actor import Actor
from heartwood.management.base import HeartwoodCommand, find_member, find_organization
from memory.accounts.admin_keys import create_admin_key
from memory.management.commands.create_token import MAX_DAYS


class Command(HeartwoodCommand):
    help = "Create an admin's key for the management API, and print it. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("username", metavar="USER", help="An admin of the organization.")
        parser.add_argument("name", metavar="NAME", help="What the key is for.")
        parser.add_argument("--read-only", action="store_true", help="It can change nothing.")
        parser.add_argument("--expires-in-days", type=int, metavar="N", help="Default: never.")

    def handle(self, *, org: str, username: str, name: str, **options: Any) -> None:
        days = options["expires_in_days"]
        if days is not None and not 1 <= days <= MAX_DAYS:
            raise CommandError(f"--expires-in-days must be from 1 to {MAX_DAYS}.")
        organization = find_organization(org)
        _, secret = create_admin_key(
            actor=Actor.operator(organization.id),
            membership=find_member(organization, username),
            name=name,
            is_read_only=options["read_only"],
            expires_at=timezone.now() + timedelta(days=days) if days else None,
        )
        self.stdout.write(secret)
