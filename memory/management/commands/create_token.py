from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.core.management import CommandError
from django.utils import timezone

from heartwood.actor import Actor
from heartwood.management.base import (
    HeartwoodCommand,
    add_level_argument,
    find_member,
    find_organization,
    level_or_none,
)
from memory.accounts.tokens import create_token
from memory.models import Scope

MAX_DAYS = 36_500


class Command(HeartwoodCommand):
    help = "Create a token for a member's agent, and print it. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("username", metavar="USER")
        parser.add_argument("name", metavar="NAME", help="The agent's name.")
        parser.add_argument("--scope", type=str.lower, choices=Scope.values, default="write")
        add_level_argument(parser, "--clearance", help="Default: internal.")
        parser.add_argument(
            "--space", action="append", default=[], help="Default: all the user's spaces."
        )
        parser.add_argument("--expires-in-days", type=int, metavar="N", help="Default: never.")
        parser.add_argument("--app", help="The app whose end users it serves. Made on first use.")

    def handle(self, *, org: str, username: str, name: str, **options: Any) -> None:
        days = options["expires_in_days"]
        if days is not None and not 1 <= days <= MAX_DAYS:
            raise CommandError(f"--expires-in-days must be from 1 to {MAX_DAYS}.")
        organization = find_organization(org)
        _, secret = create_token(
            actor=Actor.operator(organization.id),
            membership=find_member(organization, username),
            name=name,
            scope=Scope(options["scope"]),
            clearance=level_or_none(options["clearance"]),
            space_slugs=options["space"],
            expires_at=timezone.now() + timedelta(days=days) if days else None,
            app_name=options["app"],
        )
        self.stdout.write(secret)
