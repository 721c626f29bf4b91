import re
import sys
from argparse import ArgumentParser
from typing import Any

import httpx2
from django.core.management import CommandError

from heartwood import environment
from heartwood.management.base import HeartwoodCommand
from heartwood.management.bridge import Bridge

DEFAULT_URL = "http://127.0.0.1:8000"


class Command(HeartwoodCommand):
    help = (
        "Speak MCP on standard input and output for a running server, as the agent whose token is "
        "in HEARTWOOD_TOKEN. For clients that cannot send a header."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--url",
            default=environment.text("HEARTWOOD_URL", DEFAULT_URL),
            help=f"The server's address. Default: HEARTWOOD_URL, or {DEFAULT_URL}.",
        )

    def handle(self, *, url: str, **options: Any) -> None:
        url, token = _checked(url.strip()), _token()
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


def _token() -> str:
    """It has no flag, because other users of a machine can read a command's arguments."""
    token = environment.text("HEARTWOOD_TOKEN").removeprefix("Bearer ")
    if not token:
        raise CommandError("Set HEARTWOOD_TOKEN to a token from the console's Agents page.")
    if not re.fullmatch(r"[!-~]+", token):
        raise CommandError("HEARTWOOD_TOKEN holds characters that no token has. Copy it again.")
    return token


def _checked(url: str) -> str:
    problem = CommandError(
        f"--url or HEARTWOOD_URL must be the server's address alone, such as {DEFAULT_URL}."
    )
    try:
        parts = httpx2.URL(url)
        parts.host.encode("idna")
    except (httpx2.InvalidURL, UnicodeError):
        raise problem from None
    has_extras = parts.userinfo or parts.query or parts.fragment or (parts.port or 0) > 65535
    if parts.scheme not in ("http", "https") or not parts.host or has_extras:
        raise problem
    return url
