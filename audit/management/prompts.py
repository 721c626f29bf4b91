import sys
from contextlib import suppress

from django.core.management import CommandError


def confirm(question: str, *, otherwise: str) -> None:
    """Go on only if a person at a terminal types yes."""
    if sys.stdin is not None and sys.stdin.isatty():
        with suppress(EOFError):
            if input(f"{question} Type yes to go on: ").strip().lower() == "yes":
                return
        raise CommandError(otherwise)
    raise CommandError(f"{otherwise} To go on without being asked, add --yes.")
