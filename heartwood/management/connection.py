"""The address and token with which `mcp` and `hook` reach a running server. It has no Django."""

import re

import httpx2

DEFAULT_URL = "http://127.0.0.1:8000"
URL_HELP = f"The server's address. Default: HEARTWOOD_URL, or {DEFAULT_URL}."


class Misconfigured(Exception):
    """The message is for the person who set up the client."""


def checked_token(given: str) -> str:
    """It has no flag, because other users of a machine can read a command's arguments."""
    token = given.strip().removeprefix("Bearer ")
    if not token:
        raise Misconfigured("Set HEARTWOOD_TOKEN to a token from the console's Agents page.")
    if not re.fullmatch(r"[!-~]+", token):
        raise Misconfigured("HEARTWOOD_TOKEN holds characters that no token has. Copy it again.")
    return token


def checked_url(given: str) -> str:
    url = given.strip()
    problem = Misconfigured(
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
