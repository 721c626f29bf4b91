"""The official clients, the bridge and the Python example, against a real server."""

import asyncio
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from memory.accounts.tokens import revoke_token
from memory.console.clients import bridge_command, setups
from memory.models import Note
from memory.tools.registry import TOOLS
from tests.support.browser import screenshot
from tests.support.mcp import CURRENT, PREVIOUS, McpAgent
from tests.support.processes import eventually
from tests.support.services import NotInstalled, find_program

TYPESCRIPT = Path(__file__).parent / "typescript"
FACT, QUERY = "I am allergic to peanuts.", "Do I have any food allergies?"


async def converse(transport, revision):
    """What typescript/client.js does, with the official Python client."""
    async with Client(transport, mode="auto" if revision == CURRENT else "legacy") as client:
        tools = (await client.list_tools()).tools
        remembered = await client.call_tool("remember_about_user", {"fact": FACT})
        recalled = await client.call_tool("recall", {"query": QUERY})
        recall_id = recalled.structured_content["recall_id"]
        explained = await client.call_tool("explain_recall", {"recall_id": recall_id})
        misspelt = await client.call_tool("recall", {"query": QUERY, "spaec": "personal"})
        return {
            "revision": client.protocol_version,
            "instructions": client.instructions,
            "tools": [tool.name for tool in tools],
            "remembered": remembered.structured_content,
            "recalled": recalled.structured_content,
            "explained": explained.structured_content,
            "refusal": misspelt.is_error and misspelt.content[0].text,
        }


def setup_for(client, server, agent):
    every = setups(url=server.url, token=agent.secret, bridge=bridge_command(server.url))
    return next(setup.code for setup in every if setup.client == client)


def python_over_http(server, agent, revision):
    config = json.loads(setup_for("Cursor", server, agent))["mcpServers"]["heartwood"]

    async def run():
        async with httpx2.AsyncClient(
            headers=config["headers"], timeout=120, trust_env=False
        ) as http:
            return await converse(streamable_http_client(config["url"], http_client=http), revision)

    return asyncio.run(run())


def python_over_the_bridge(server, agent, revision):
    config = json.loads(setup_for("Claude Desktop", server, agent))["mcpServers"]["heartwood"]
    return asyncio.run(converse(StdioServerParameters(**config), revision))


def typescript_over_http(server, agent, revision):
    if not (TYPESCRIPT / "node_modules").exists():
        raise NotInstalled("The TypeScript client is not installed: run scripts/install-mcp-client")
    command = [find_program("node"), TYPESCRIPT / "client.js", f"{server.url}/mcp", revision]
    environment = os.environ | {"HEARTWOOD_TOKEN": agent.secret}
    return json.loads(
        subprocess.check_output([*command, FACT, QUERY], env=environment, timeout=120)
    )


@pytest.mark.any_database
@pytest.mark.parametrize(
    "clients",
    [[python_over_http, python_over_the_bridge], [typescript_over_http]],
    ids=["python", "typescript"],
)
def test_an_official_client_lists_remembers_recalls_and_explains(live, owner, clients):
    server = live.serve()
    console = owner.console()

    for client in clients:
        for revision in (CURRENT, PREVIOUS):
            agent = owner.agent(f"{client.__name__}-{revision}".replace("_", "-"))

            seen = client(server, agent, revision)

            assert seen["revision"] == revision
            assert "recall" in seen["instructions"]
            assert seen["tools"] == list(TOOLS)
            note_id = seen["remembered"]["note_id"]
            assert seen["recalled"]["results"][0]["note_id"] == note_id
            assert seen["explained"]["candidates"][0]["note_id"] == note_id
            assert "Did you mean space?" in seen["refusal"]
            wait_for_audit_line(console, agent)

    assert "Traceback" not in server.output


def wait_for_audit_line(console, agent):
    def is_listed():
        page = console.get("/console/agents/audit/", {"agent": agent.token.name}).text
        return QUERY in page and f"<span>{agent.token.name}</span>" in page

    eventually(is_listed, f"{agent.token.name}'s line in the audit")


@pytest.mark.any_database
def test_the_python_example_runs_as_printed(live, agent):
    example = setup_for("Python", live.serve(), agent)

    output = subprocess.check_output(
        [sys.executable, "-I", "-S", "-c", example], env={"no_proxy": "*"}, text=True, timeout=120
    )

    assert output == "found\nI like short answers with an example.\n"


def test_two_workers_take_thirty_calls_at_once_and_leak_no_connection(live, owner, agent):
    # On PostgreSQL, sixteen threads share three connections. Any that are kept starve the rest.
    server = live.serve("--workers", 2, HEARTWOOD_DATABASE_POOL=3)
    agents = [
        McpAgent(agent.secret, revision=revision).through(server)
        for revision in [CURRENT, PREVIOUS] * 15
    ]

    def write_then_find(number):
        written = agents[number].create_note(body=f"Ticket INC-{4000 + number} is open.")
        found = agents[number - 1].search(query=f"INC-{4000 + number}")
        return found["results"][0]["note_id"] == written["note_id"]

    with ThreadPoolExecutor(len(agents)) as pool:
        assert all(pool.map(write_then_find, range(len(agents))))

    assert Note.objects.count() == len(agents)
    assert agents[0].request("tools/list", path="/mcp/").status_code == 200
    revoke_token(actor=owner.actor, token=agent.token)
    assert {each.refused("whoami").status for each in agents} == {401}


@pytest.mark.any_database
def test_the_agents_page_has_a_tab_for_each_client(browse, owner, agent):
    page = browse(owner, f"/console/agents/{agent.token.id}/")
    expect(page.get_by_role("tabpanel")).to_contain_text("claude mcp add")
    screenshot(page, "setup-claude-code")

    for client in ("Cursor", "VS Code", "Codex", "Python", "Claude Desktop"):
        page.get_by_role("tab", name=client).click()
        expect(page.get_by_role("tabpanel")).to_contain_text("YOUR_TOKEN")

    expect(page.get_by_role("tabpanel")).to_contain_text("HEARTWOOD_TOKEN")
    screenshot(page, "setup-claude-desktop")

    page.get_by_role("tab", name="Hooks").click()
    expect(page.get_by_role("tabpanel")).to_contain_text("UserPromptSubmit")
    screenshot(page, "setup-claude-code-hooks")


@pytest.fixture
def agent_class():
    return McpAgent
