from argparse import ArgumentParser
from typing import Any

from heartwood.management import hook
from heartwood.management.base import HeartwoodCommand


class Command(HeartwoodCommand):
    """Gives the help. To run the hook, `heartwood.cli` goes round Django."""

    help = (
        "Read one Claude Code hook event on standard input, and print the pinned context or what "
        "answers the prompt, as the agent whose token is in HEARTWOOD_TOKEN. It always exits 0."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        hook.add_arguments(parser)

    def handle(self, *, url: str | None, **options: Any) -> None:
        hook.run(url)
