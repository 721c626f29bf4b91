"""Who may call /mcp, and how refusals reach them."""

import pytest
from django.db import OperationalError

from audit.models import Entry
from memory.accounts.tokens import revoke_token
from memory.models import Note
from tests.support.agents import Agent
from tests.support.mcp import CURRENT, PREVIOUS, McpAgent, in_process


@pytest.fixture(params=[CURRENT, PREVIOUS])
def agent(request, agent):
    agent.revision = request.param
    return agent


def test_a_fact_is_remembered_and_recalled_as_over_rest(agent):
    written = agent.remember_about_user(fact="I am allergic to peanuts.")

    over_mcp, over_rest = (
        each.recall(query="food allergies") | {"recall_id": None}
        for each in (agent, Agent(agent.secret))
    )

    assert over_mcp["results"][0]["note_id"] == written["note_id"]
    assert over_mcp == over_rest
    assert Entry.objects.filter(event="read.recall").count() == 2


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer hw_unknown", "Basic YTpi"])
def test_without_a_known_token_nothing_is_served(agent, header):
    response = agent.request("tools/list", headers={"Authorization": header})

    assert response.status_code == 401
    assert response.headers["WWW-Authenticate"].startswith("Bearer ")
    assert ("invalid_token" in response.headers["WWW-Authenticate"]) == bool(header)
    assert response.json()["error"]["code"] == "unauthenticated"


def test_a_revocation_holds_from_the_next_request(agent, owner):
    assert agent.whoami()["agent"] == "assistant"

    revoke_token(actor=owner.actor, token=agent.token)

    assert agent.request("tools/list").status_code == 401
    assert "revoked" in agent.refused("whoami").message


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://testserver.elsewhere.example"},
        {"Origin": "http://testserver:6274"},
        {"Origin": "http://rebound.example", "Host": "rebound.example"},
    ],
)
def test_a_foreign_origin_is_refused_even_with_a_token(agent, headers):
    call = {"name": "create_note", "arguments": {"body": "From a web page."}}

    assert agent.request("tools/call", call, headers=headers).status_code == 403
    assert not Note.objects.exists()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "memory.example.com"},
        {"Host": "memory.example.com", "Origin": "https://memory.example.com"},
        {"Host": "upstream:8000", "Origin": "https://memory.example.com"},
        {"Host": "localhost:8000", "Origin": "http://localhost:8000"},
    ],
)
def test_a_real_host_name_and_the_servers_own_origin_are_served(agent, settings, headers):
    settings.PUBLIC_URL = "https://memory.example.com"

    assert agent.request("tools/list", headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_both_spellings_answer_at_once_and_keep_no_state(agent, path):
    response = agent.request("tools/list", path=path)

    assert response.status_code == 200
    assert response.headers["Content-Type"] == "application/json"
    assert response.headers["Cache-Control"] == "no-store"
    assert "Mcp-Session-Id" not in response.headers


@pytest.mark.parametrize("method", ["GET", "DELETE", "PUT"])
def test_no_stream_is_held_open(agent, method):
    headers = agent.headers | {"MCP-Protocol-Version": agent.revision}

    assert in_process(method, "/mcp", headers=headers).status_code == 405


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("recall", '{"query": "x", "spaec": "team"}'),
        ("recall", '{"query": "x", "space": "taem"}'),
        ("recall", '{"query": "x", "top_k": 1e999}'),
        ("recall", '["x"]'),
        ("recall", "null"),
        ("create_note", r'{"body": "half an emoji \ud83d"}'),
        ("create_note", r'{"body": "nul \u0000"}'),
        ("create_note", r'{"body": "x", "\ud83d": 1}'),
    ],
)
def test_a_bad_call_is_a_tool_error_in_the_words_of_rest(agent, tool, arguments):
    over_rest = Agent(agent.secret).post(tool, arguments)

    raw = agent.request("tools/call", {"name": tool}, raw_arguments=arguments.encode())
    over_mcp = agent.post(tool, arguments)

    assert raw.json()["result"]["isError"]
    assert "structuredContent" not in raw.json()["result"]
    assert (over_mcp.status_code, over_mcp.json()) == (over_rest.status_code, over_rest.json())


def test_an_unknown_tool_is_a_protocol_error_that_names_the_nearest(agent):
    reply = agent.request("tools/call", {"name": "recal", "arguments": {"query": "x"}}).json()

    assert (reply["id"], reply["error"]["code"]) == (1, -32602)
    assert "Did you mean recall?" in reply["error"]["message"]


def test_a_subscription_is_refused_as_a_method_that_is_not_offered(agent):
    response = agent.request("subscriptions/listen", {"notifications": {"toolsListChanged": True}})

    assert response.json()["error"]["code"] == -32601


def test_a_batch_is_refused_as_such_and_none_of_it_runs(agent):
    write = {"name": "create_note", "arguments": {"body": "In a batch."}}
    batch = [{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": write}]

    response = in_process("POST", "/mcp", json=batch, headers=agent.headers)

    assert (response.status_code, response.json()["error"]["code"]) == (400, -32600)
    assert "batches are not supported" in response.json()["error"]["message"]
    assert not Note.objects.exists()


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"\xff\xfe\x00",
        b"[]",
        b"7",
        b'{"jsonrpc": "2.0", "id": NaN, "method": "ping"}',
        b'{"jsonrpc": "2.0", "id": "\\ud83d", "method": "ping"}',
        b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": 3}',
        b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": 3}}',
        pytest.param(b"[" * 500 + b"]" * 500, id="deep"),
        pytest.param(b"[" * 100_000, id="deeper"),
    ],
)
def test_a_malformed_message_gets_a_protocol_error(agent, body):
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json",
        "MCP-Protocol-Version": agent.revision,
    }

    response = in_process("POST", "/mcp", content=body, headers=agent.headers | headers)

    assert response.status_code in (200, 400)
    assert response.json()["error"]["code"] in (-32700, -32600, -32602)


def test_a_request_may_be_as_large_as_over_rest(agent):
    def whoami_padded_to(mebibytes):
        return agent.post("whoami", "{" + " " * (mebibytes << 20) + "}").status_code

    assert whoami_padded_to(15) == 200
    assert whoami_padded_to(16) == 413


def test_both_fronts_draw_on_one_rate_limit(agent, settings):
    settings.CALLS_PER_MINUTE = 0

    response = agent.post("whoami", "{}")

    assert response.status_code == Agent(agent.secret).refused("whoami").status == 429
    assert 0 < int(response.headers["Retry-After"]) <= 60


def test_a_database_fault_while_authenticating_is_a_503(agent, monkeypatch):
    def fail(*_, **__):
        raise OperationalError

    monkeypatch.setattr("memory.mcp.endpoint.authenticate", fail)

    assert agent.refused("whoami").status == 503


def test_a_crash_does_not_send_its_words(agent, monkeypatch):
    def crash(**arguments):
        raise RuntimeError("words of a note")

    monkeypatch.setattr("memory.recall.pipeline.recall", crash)

    response = agent.request("tools/call", {"name": "recall", "arguments": {"query": "x"}})

    assert response.json()["error"]["code"] == -32603
    assert "words of a note" not in response.text


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", PREVIOUS])
def test_the_handshake_agrees_to_each_earlier_revision(owner, revision):
    agent = McpAgent(owner.agent().secret, revision=revision)
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": client}

    result = agent.request("initialize", hello).json()["result"]

    assert result["protocolVersion"] == revision
    assert "supersede" in result["instructions"]
    assert agent.whoami()["user"] == "owner"
