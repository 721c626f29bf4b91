"""Agents that call the tools through /mcp, and otherwise behave as those in agents.py do."""

import json
from functools import cache

import httpx2
import jsonschema_rs
from asgiref.sync import async_to_sync, sync_to_async
from mcp.types import INVALID_PARAMS

from heartwood.server.application import Application
from heartwood.server.tenants import Tenant
from memory.mcp.catalog import listings
from memory.mcp.endpoint import Endpoint
from memory.mcp.server import ERROR_KEY
from memory.models import Scope
from tests.support.agents import Agent, http_client

CURRENT, PREVIOUS = "2026-07-28", "2025-11-25"


async def _run_on_the_calling_thread(function, *arguments):
    """That thread holds the test's transaction, which the server's pool could not see into."""
    return await sync_to_async(function)(*arguments)


class _OneTenant:
    async def of(self, scope):
        return Tenant("any")


@cache
def _application():
    return Application({"/mcp": Endpoint(run=_run_on_the_calling_thread)}, _OneTenant())


@async_to_sync
async def in_process(method, path, **options):
    request = httpx2.Request(method, f"http://testserver{path}", **options)
    response = await httpx2.ASGITransport(_application()).handle_async_request(request)
    await response.aread()
    return response


@cache
def _result_validators():
    every = listings()[Scope.WRITE]
    return {tool.name: jsonschema_rs.validator_for(tool.output_schema) for tool in every}


class McpAgent(Agent):
    """Calls /mcp inside the test's process, and holds each result to its published schema."""

    def __init__(self, secret, token=None, *, revision=CURRENT, send=in_process):
        super().__init__(secret, token)
        self.revision = revision
        self.send = send
        # Made now, as the server does at start-up: threads must not race to make the first schema.
        self._validators = _result_validators()

    def request(self, method, params=None, *, path="/mcp", headers=None, raw_arguments=None):
        """Send one JSON-RPC request, and return the HTTP response."""
        params = dict(params or {})
        sent = self.headers | {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": self.revision,
        }
        if self.revision == CURRENT:
            sent |= {"Mcp-Method": method, "Mcp-Name": params.get("name", "")}
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": CURRENT,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        if raw_arguments:
            body = b'%s, "arguments": %s}}' % (body.removesuffix(b"}}"), raw_arguments)
        return self.send("POST", path, content=body, headers=sent | (headers or {}))

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list").json()["result"]["tools"]}

    def result(self, tool, /, **arguments):
        return self.request("tools/call", {"name": tool, "arguments": arguments}).json()["result"]

    def text(self, tool, /, **arguments):
        """What a model would read."""
        (content,) = self.result(tool, **arguments)["content"]
        return content["text"]

    def post(self, tool, body):
        """Make a call, and give its outcome the form of a REST response."""
        raw = body.encode() if isinstance(body, str) else body
        response = self.request("tools/call", {"name": tool}, raw_arguments=raw)
        reply = response.json()
        if "jsonrpc" not in reply:
            return response
        if "error" in reply:
            assert response.status_code == 400 or reply["error"]["code"] == INVALID_PARAMS, reply
            error = {"code": "invalid", "message": reply["error"]["message"], "fields": {}}
            return httpx2.Response(400, json={"error": error})

        result = reply["result"]
        if not result.get("isError"):
            self._validators[tool].validate(result["structuredContent"])
            result["structuredContent"].pop("notice", None)
            return httpx2.Response(200, json=result["structuredContent"])
        error = result["_meta"][ERROR_KEY]
        assert result["content"] == [{"type": "text", "text": error["message"]}]
        headers = {"Retry-After": str(error.pop("retry_after"))} if "retry_after" in error else {}
        return httpx2.Response(error.pop("status"), json={"error": error}, headers=headers)

    def through(self, server):
        http = http_client(server.url)
        return McpAgent(self.secret, self.token, revision=self.revision, send=http.request)
