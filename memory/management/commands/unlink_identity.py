from argparse import ArgumentParser
from typing import Any

from heartwood.management.base import HeartwoodCommand, find_user
from heartwood.sign_in import identities


class Command(HeartwoodCommand):
    help = "Unlink a user from single sign-on, and end the sessions that began with it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", metavar="USER")

    def handle(self, *, username: str, **options: Any) -> None:
        user = find_user(username)
        identities.unlink(user)
        self.stdout.write(f"Unlinked {user.username}. reset_password prints a link to get back in.")
