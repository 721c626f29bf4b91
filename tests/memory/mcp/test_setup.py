"""The set-up that people paste into their clients."""

import json
import shlex
import tomllib

import pytest

from memory.console.clients import bridge_command, setups
from tests.support.installation import ROOT

pytestmark = pytest.mark.any_database


def code_by_client(url, token):
    every = setups(url=url, token=token, bridge=["/path/to/heartwood", "mcp"])
    return {setup.client: setup.code for setup in every}


def test_each_setup_is_valid_in_its_own_format():
    url = "http://[::1]:8000"
    remote = {"url": f"{url}/mcp", "headers": {"Authorization": "Bearer hw_x"}}

    code = code_by_client(url, "hw_x")

    assert shlex.split(code["Claude Code"])[-3:] == [
        remote["url"],
        "--header",
        "Authorization: Bearer hw_x",
    ]
    assert json.loads(code["Cursor"])["mcpServers"]["heartwood"] == remote
    assert json.loads(code["VS Code"])["servers"]["heartwood"] == remote | {"type": "http"}
    assert tomllib.loads(code["Codex"])["mcp_servers"]["heartwood"] == {
        "url": remote["url"],
        "http_headers": remote["headers"],
    }


def test_the_docs_show_the_same_as_the_console():
    docs = "".join((ROOT / "docs" / name).read_text() for name in ("mcp.md", "hooks.md"))

    for client, code in code_by_client("http://127.0.0.1:8000", "YOUR_TOKEN").items():
        assert code in docs, client


def test_a_remote_server_does_not_offer_its_own_paths():
    assert bridge_command("https://memory.example.com") == ["/path/to/heartwood", "mcp"]
