"""Every tool. REST, OpenAPI and MCP all derive from this list."""

from difflib import get_close_matches

from heartwood.errors import NotFound
from memory.tools.arguments import printable
from memory.tools.context import load_context
from memory.tools.documents import create_note, create_notes, delete_note, edit_note
from memory.tools.facts import remember_about_project, remember_about_user
from memory.tools.lookup import fetch, get_note, list_notes, whoami
from memory.tools.past_recalls import explain_recall, get_receipt
from memory.tools.proposals import get_proposal
from memory.tools.recall import recall, search
from memory.tools.tool import Tool

TOOLS = {
    tool.name: tool
    for tool in (
        create_note,
        create_notes,
        delete_note,
        edit_note,
        explain_recall,
        fetch,
        get_note,
        get_proposal,
        get_receipt,
        list_notes,
        load_context,
        recall,
        remember_about_project,
        remember_about_user,
        search,
        whoami,
    )
}


def find_tool(name: str) -> Tool:
    if name in TOOLS:
        return TOOLS[name]
    nearest = get_close_matches(name[:100], TOOLS, n=1)
    hint = f"Did you mean {nearest[0]}?" if nearest else f"The tools are: {', '.join(TOOLS)}."
    raise NotFound(f"There is no tool '{printable(name)}'. {hint}")
