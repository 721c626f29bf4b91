"""Answers one Claude Code hook event from a running server. It has no Django, so starts quickly.

A person is waiting on it, and a hook that fails can block their prompt. So whatever goes wrong,
it prints nothing on standard output, names the cause on standard error and exits 0, in time.
"""

import json
import os
import sys
import threading
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NoReturn

import httpx2

from heartwood.management.bridge import is_loopback
from heartwood.management.connection import (
    DEFAULT_URL,
    URL_HELP,
    Misconfigured,
    checked_token,
    checked_url,
)
from heartwood.management.hook_context import Reply, pinned_context, query_in, recalled_context

DEADLINE_SECONDS = 2
RECALL = {"automatic": True, "top_k": 3, "budget_words": 300}


class Unanswered(Exception):
    """The message is for the person who set up the hook."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--url", help=URL_HELP)


def main(arguments: list[str]) -> NoReturn:
    parser = ArgumentParser(prog="heartwood hook")
    add_arguments(parser)
    try:
        url = parser.parse_args(arguments).url
    except SystemExit:
        sys.exit(0)  # The parser's own status, 2, is the one that blocks a prompt.
    run(url)


def run(url: str | None) -> NoReturn:
    # No time-out of the HTTP client covers a look-up of the host, or a reply that trickles in.
    outcome = [(sys.stderr, f"heartwood hook: No answer came within {DEADLINE_SECONDS} s.\n")]

    def work() -> None:
        try:
            outcome.append((sys.stdout, answer(sys.stdin.buffer.read(), partial(_call, url))))
        except Exception as error:
            # Another error's own words could repeat the prompt, or a proxy's password.
            is_ours = isinstance(error, Misconfigured | Unanswered)
            cause = error if is_ours else f"It failed with {type(error).__name__}."
            outcome.append((sys.stderr, f"heartwood hook: {cause}\n"))

    worker = threading.Thread(target=work)
    try:
        worker.start()
        worker.join(DEADLINE_SECONDS)
        stream, text = outcome[-1]
        stream.write(text)
        stream.flush()
    finally:
        os._exit(0)  # An orderly exit would wait for the worker.


def answer(event: bytes, call: Callable[[str, Reply], Reply]) -> str:
    """What to print for this event, which is nothing if there is nothing to add."""
    try:
        parsed = json.loads(event.decode(errors="replace"))
    except ValueError:
        parsed = None
    match parsed:
        case {"hook_event_name": "SessionStart" as name}:
            context = pinned_context(call("load_context", {}))
        case {"hook_event_name": "UserPromptSubmit" as name, "prompt": str(prompt)}:
            query = query_in(prompt)
            context = query and recalled_context(call("recall", RECALL | {"query": query}))
        case _:
            raise Unanswered("Standard input must hold a SessionStart or UserPromptSubmit event.")
    output = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}
    return f"{json.dumps(output)}\n" if context else ""


def _call(url: str | None, tool: str, arguments: Reply) -> Reply:
    url = checked_url(url or os.environ.get("HEARTWOOD_URL", "").strip() or DEFAULT_URL)
    token = checked_token(os.environ.get("HEARTWOOD_TOKEN", ""))
    try:
        response = httpx2.post(
            f"{url.rstrip('/').removesuffix('/mcp')}/api/v1/tools/{tool}",
            json=arguments,
            headers={"Authorization": f"Bearer {token}"},
            timeout=None,
            trust_env=not is_loopback(url),
        )
    except httpx2.ConnectError as error:
        raise Unanswered(f"Heartwood cannot be reached at {url} ({error}).") from error
    if response.is_redirect:
        # Not followed, because the token would go along.
        raise Unanswered(
            f"{url} answered {response.status_code}, a redirect. Give the server's public address."
        )
    with suppress(ValueError):
        match response.json():
            case {"error": {"message": str(refusal)}}:
                raise Unanswered(refusal)
            case dict(reply) if response.is_success:
                return reply
    raise Unanswered(f"{url} answered {response.status_code}, and not as Heartwood does.")
