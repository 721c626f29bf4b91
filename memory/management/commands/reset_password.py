from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from heartwood.management.base import HeartwoodCommand
from heartwood.models import User
from memory.accounts.passwords import password_link


class Command(HeartwoodCommand):
    help = "Print a one-time link at which a user sets a new password, or links single sign-on."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", metavar="USER")

    def handle(self, *, username: str, **options: Any) -> None:
        user = User.objects.filter(username__iexact=username, is_active=True).first()
        if user is None:
            raise CommandError(f"There is no active user {username!r}.")
        self.stdout.write(password_link(user))
