"""The MCP server that one caller sees: its instructions, its tools, and a call to one of them."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server

from heartwood import __version__
from heartwood.errors import NotFound, RateLimited, Refusal
from heartwood.fencing import quoted
from memory.access import Access
from memory.mcp.catalog import instructions_for, listings
from memory.mcp.notice import with_notice
from memory.mcp.text import as_text
from memory.tools.metering import NO_TOOL, Meter
from memory.tools.registry import find_tool

logger = logging.getLogger(__name__)

# Not in structuredContent, which some clients hold to the result's schema even in an error.
ERROR_KEY = "heartwood/error"
# Their text is their JSON: a receipt is saved as it is, and ChatGPT parses the other two.
JSON_TOOLS = ("get_receipt", "search", "fetch")


def server_for(
    access: Access, arguments: object, run: Callable[..., Awaitable[Any]]
) -> Server[Any]:
    """A server for one request. If that is a call, `arguments` are its arguments as sent."""

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listings()[access.scope])

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        result: types.CallToolResult = await run(_call, access, params.name, arguments)
        return result

    server: Server[Any] = Server(
        "heartwood",
        title="Heartwood",
        version=__version__,
        instructions=instructions_for(access.scope),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # No argument is mirrored in a header, so the SDK need not list the tools to check one.
        get_tool_input_schema=lambda name: None,
    )
    server.middleware.clear()  # The SDK's default is OpenTelemetry tracing.
    return server


def _call(access: Access, name: str, arguments: object) -> types.CallToolResult:
    meter = Meter()
    try:
        tool = find_tool(name)
    except NotFound as unknown:
        meter.stop(NO_TOOL, unknown.status)
        raise MCPError(types.INVALID_PARAMS, unknown.message) from None
    try:
        reply = tool.call(access, arguments)
    except Refusal as refusal:
        meter.stop(name, refusal.status)
        return _refused(refusal)
    except Exception:
        meter.stop(name, 500)
        # The SDK would send the exception's own words, which may quote stored text.
        logger.exception("The tool %s failed.", name)
        raise MCPError(types.INTERNAL_ERROR, "The server failed. Its log says where.") from None
    meter.stop(name, 200, reply)
    noticed = with_notice(reply)
    text = quoted(noticed) if name in JSON_TOOLS else as_text(reply)
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=noticed)


def _refused(refusal: Refusal) -> types.CallToolResult:
    error = refusal.as_json()["error"] | {"status": refusal.status}
    if isinstance(refusal, RateLimited):
        error["retry_after"] = refusal.retry_after
    return types.CallToolResult(
        content=[types.TextContent(text=refusal.message)], is_error=True, _meta={ERROR_KEY: error}
    )
