import sys
from argparse import ArgumentParser
from typing import Any

import httpx2
from django.core.management import CommandError

from heartwood import environment
from heartwood.management.base import HeartwoodCommand
from heartwood.management.bridge import Bridge
from heartwood.management.connection import (
    DEFAULT_URL,
    URL_HELP,
    Misconfigured,
    checked_token,
    checked_url,
)


class Command(HeartwoodCommand):
    help = (
        "Speak MCP on standard input and output for a running server, as the agent whose token is "
        "in HEARTWOOD_TOKEN. For clients that cannot send a header."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--url", default=environment.text("HEARTWOOD_URL", DEFAULT_URL), help=URL_HELP
        )

    def handle(self, *, url: str, **options: Any) -> None:
        try:
            url, token = checked_url(url), checked_token(environment.text("HEARTWOOD_TOKEN"))
        except Misconfigured as problem:
            raise CommandError(str(problem)) from None
        try:
            bridge = Bridge(
                url=url, token=token, output=sys.stdout.buffer, report=self.stderr.write
            )
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            # The error's own words would repeat the proxy's address, which may hold a password.
            raise CommandError(
                "HTTP_PROXY, HTTPS_PROXY or ALL_PROXY does not name an HTTP proxy."
            ) from error
        bridge.run(sys.stdin.buffer)
