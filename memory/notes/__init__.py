"""Writing and reading notes. The API, MCP, the console and imports all go through here."""
