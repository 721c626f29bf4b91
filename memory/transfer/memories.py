"""Recognizes other memory systems' files by what they hold, whatever they are called."""

import json
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import partial
from pathlib import PurePosixPath

from heartwood.errors import Invalid
from memory.transfer.formats import claude_knowledge, knowledge_graph, mem0
from memory.transfer.formats.records import BadRow, Record, plain_key
from memory.transfer.formats.tables import Table
from memory.transfer.report import ImportReport
from memory.transfer.sources import Source

OPENING_BYTES = 64 * 1024

_CHATS = re.compile(
    r'"chat_messages"\s*:\s*\['
    r'|"mapping"\s*:\s*\{\s*"[^"]*+"\s*:\s*\{\s*"(?:id|message|parent|children)"\s*:'
)


class Holds(Enum):
    CHATS = auto()
    MEMORIES = auto()


def held_by(source: Source) -> Holds | None:
    """Going by its opening. A folder's other JSON files are settings and the like."""
    if source.suffix != ".json":
        return None
    try:
        data = source.read(OPENING_BYTES)
    except (Invalid, OSError):
        # Reading it again reports the cause.
        is_export = PurePosixPath(source.name).name.startswith(("conversations", "memor"))
        return Holds.MEMORIES if is_export else None
    opening = data.decode(json.detect_encoding(data), errors="ignore")
    if _CHATS.search(opening):
        return Holds.CHATS
    is_known = mem0.SIGNS.match(opening) or knowledge_graph.SIGNS.match(opening)
    return Holds.MEMORIES if is_known or claude_knowledge.SIGNS.search(opening) else None


def is_mem0_table(table: Table) -> bool:
    return {"memory", "userid"} <= set(map(plain_key, table.columns))


def as_notes(
    rows: Iterable[Record | BadRow], name: str, report: ImportReport
) -> Iterator[Record | BadRow]:
    """Other systems' rows get the keys that an import knows. The rest stay as they are."""
    graph, ownerless = [], 0
    for row in rows:
        if isinstance(row, BadRow) or row.body is not None:
            yield row
        elif knowledge_graph.is_graph(row):
            graph.append(row)
        elif claude_knowledge.is_knowledge(row):
            yield from claude_knowledge.notes_in(row, partial(report.warn, name))
        elif mem0.is_list(row):
            for each in mem0.memories_in(row, partial(report.warn, name)):
                ownerless += isinstance(each, Record) and "subject" not in mem0.filled_keys(each)
                yield each
        else:
            yield mem0.as_note(row) if mem0.is_memory(row) else row
    yield from knowledge_graph.entities_in(graph)
    if ownerless:
        report.warn(name, f"Memories without a user_id, and so without a subject: {ownerless:,}.")
