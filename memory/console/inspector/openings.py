"""What became of a `get_note` call. It matches a title exactly, so no recall can show that."""

from audit.models.retrieval import Call
from memory.console.inspector.wording import Headline
from memory.inspector.board import Board
from memory.text.keywords import label_key

BELOW = "Below is what a recall of the same words would get."


def headline_of_opening(call: Call, board: Board) -> Headline:
    if call.count == 1:
        return Headline("blue", "info", "get_note opened the note", BELOW)
    if call.count:
        why = f"{call.count} notes had this title, so the agent was asked to choose one by its ID."
    elif titles := [row.title for row in board.rows if _differ_in_case(row.title, call.query)]:
        why = f"A title must match exactly, and “{titles[0]}” differs in letter case."
    else:
        why = "It needs the exact title, or the ID, of a note that the agent may read."
    return Headline("amber", "blind-spot", "get_note opened no note", f"{why} {BELOW}")


def _differ_in_case(title: str, asked: str) -> bool:
    return title != asked and label_key(title) == label_key(asked)
