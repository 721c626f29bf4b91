from argparse import ArgumentParser
from typing import Any

from heartwood.management.base import HeartwoodCommand, find_user
from heartwood.sign_in import second_factor


class Command(HeartwoodCommand):
    help = "Turn off two-step sign-in for a user who has lost their app and their recovery codes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", metavar="USER")

    def handle(self, *, username: str, **options: Any) -> None:
        user = find_user(username)
        second_factor.turn_off(user)
        self.stdout.write(f"{user.username} now signs in without a code.")
