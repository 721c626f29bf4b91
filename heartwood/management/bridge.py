"""Carries MCP between standard input and output and a running server's /mcp.

Messages pass through unchanged, so the client and the server agree on a protocol revision
between themselves, and the bridge needs no database, no list of tools and no SDK.
"""

import base64
import ipaddress
import json
import re
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any
from urllib.parse import urlsplit

import httpx2

CALLS_AT_ONCE = 16
CONNECT_SECONDS, REPLY_SECONDS = 10, 300
# Less than the server keeps an idle connection, so that no call goes out on one as it closes.
KEEP_ALIVE_SECONDS = 2
PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32700, -32600, -32603
NO_BATCHES = "JSON-RPC batches are not supported, in any revision. Send each message by itself."

Message = dict[str, Any]


class Undelivered(Exception):
    """No MCP reply came. The message is for the person who set up the client."""


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


class Bridge:
    def __init__(
        self, *, url: str, token: str, output: IO[bytes], report: Callable[[str], object]
    ) -> None:
        self._url = url.rstrip("/").removesuffix("/mcp") + "/mcp"
        self._output, self._report = output, report
        self._writing = threading.Lock()
        self._agreed_revision: str | None = None
        self._http = httpx2.Client(
            headers={
                "Authorization": f"Bearer {token}",
                "Content-Type": "application/json",
                "Accept": "application/json, text/event-stream",
            },
            timeout=httpx2.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS),
            # A proxy cannot reach this machine's loopback, and has no business seeing the token.
            trust_env=not is_loopback(url),
        )

    def run(self, lines: Iterable[bytes]) -> None:
        """Relay until the input ends, then finish the calls that are under way."""
        with self._http, ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
            for line in filter(bytes.strip, lines):
                try:
                    message = json.loads(line)
                except (ValueError, RecursionError):
                    message = None
                if isinstance(message, list):
                    self._write(_error(INVALID_REQUEST, NO_BATCHES))
                elif not isinstance(message, dict):
                    self._write(_error(PARSE_ERROR, "Each line must be one JSON object."))
                elif message.get("method") == "initialize":
                    self._relay(message, line)  # What follows depends on its reply.
                else:
                    pool.submit(self._relay, message, line)

    def _relay(self, message: Message, line: bytes) -> None:
        try:
            reply = self._post(message, line)
        except Undelivered as problem:
            self._report(str(problem))
            reply = _error(INTERNAL_ERROR, str(problem))
        match message, reply:
            case {"method": "initialize"}, {"result": {"protocolVersion": str(revision)}}:
                self._agreed_revision = revision
        if _is_request(message):
            # A refusal of the whole request has no ID, and a client would wait for ever.
            self._write(reply | {"id": message["id"]})

    def _post(self, message: Message, line: bytes) -> Message:
        try:
            response = self._http.post(self._url, content=line, headers=self._headers(message))
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise Undelivered(
                f"Heartwood cannot be reached at {self._url} ({error}). Is the server running?"
            ) from error
        except httpx2.HTTPError as error:
            raise Undelivered(
                f"No reply came from {self._url} ({type(error).__name__}). "
                "A write may have been stored: repeat it with the same idempotency_key."
            ) from error
        if response.is_success and not _is_request(message):
            return {}

        with suppress(ValueError):
            match response.json():
                case {"jsonrpc": "2.0"} as reply:
                    return dict(reply)
                case {"error": {"message": str(refusal)}}:
                    raise Undelivered(refusal)
        if response.is_redirect:
            # Not followed, because the token would go along.
            raise Undelivered(f"{self._url} has moved to {response.headers.get('location')}.")
        raise Undelivered(
            f"{self._url} answered {response.status_code}, and not in MCP. "
            "Check the address, and that the server is running."
        )

    def _headers(self, message: Message) -> dict[str, str]:
        """Over HTTP, the protocol repeats some of a message in its headers."""
        values = {
            "MCP-Protocol-Version": self._agreed_revision,
            "Mcp-Method": message.get("method"),
        }
        match message.get("params"):
            case {"_meta": {"io.modelcontextprotocol/protocolVersion": revision}}:
                values["MCP-Protocol-Version"] = revision
        match message.get("params"):
            case {"name": name} | {"uri": name}:
                values["Mcp-Name"] = name
        return {key: _header_value(each) for key, each in values.items() if isinstance(each, str)}

    def _write(self, message: Message) -> None:
        # A client that has gone away closes the input too, which ends the run.
        with self._writing, suppress(BrokenPipeError):
            self._output.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
            self._output.flush()


def _is_request(message: Message) -> bool:
    return "id" in message and "method" in message


def _header_value(text: str) -> str:
    if re.fullmatch(r"[\w./-]*", text, re.ASCII):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def _error(code: int, message: str) -> Message:
    return {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}
