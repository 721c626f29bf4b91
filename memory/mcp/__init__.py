"""The MCP front of the agent tools. The SDK is slow to import, so only the server loads it."""
