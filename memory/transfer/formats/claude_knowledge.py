"""What Claude's export has beside its conversations: memories.json and projects.json."""

import re
from collections.abc import Callable, Iterator

from memory.text.properties import in_words
from memory.transfer.formats.chats import list_at, paragraphs, text_at
from memory.transfer.formats.records import Record, Value, quoted

# In the opening of a file that is worth reading for them.
SIGNS = re.compile(
    r'"(?:conversations_memory|project_memories)"\s*:'
    r'|\A(?=.*"uuid"\s*:)(?=.*"prompt_template"\s*:).*"docs"\s*:\s*\[',
    re.DOTALL,
)

_MEMORY_KEYS = {"conversations_memory", "project_memories"}


def is_knowledge(row: Record) -> bool:
    keys = row.fields.keys()
    return not keys.isdisjoint(_MEMORY_KEYS) or keys >= {"uuid", "prompt_template", "docs"}


def notes_in(row: Record, warn: Callable[[str], None]) -> Iterator[Record]:
    is_project = row.fields.keys().isdisjoint(_MEMORY_KEYS)
    notes = _project(row.fields, warn) if is_project else _memories(row.fields, warn)
    for key, fields in notes:
        if fields["body"]:
            # The first release took neither file.
            name, former = quoted(in_words(fields["title"])), Record({})
            yield Record(fields, line=row.line, name=name, lasting_key=key, former=former)


def _memories(
    given: dict[str, Value], warn: Callable[[str], None]
) -> Iterator[tuple[str, dict[str, Value]]]:
    if others := [
        key for key in given if given[key] and key not in {*_MEMORY_KEYS, "account_uuid"}
    ]:
        warn(f"Only its memories are read, not {', '.join(map(quoted, others[:10]))}.")
    projects = given.get("project_memories")
    texts = {"": given.get("conversations_memory")}
    texts |= projects if isinstance(projects, dict) else {"projects": projects}
    account = text_at(given, "account_uuid")
    for project, text in texts.items():
        title = "Claude's memory of a project" if project else "Claude's memory"
        fields: dict[str, Value] = {"title": title, "body": in_words(text)}
        fields |= {"source": _address(project)} if project and projects is not text else {}
        yield account and f"claude memory {account} {project}", fields


def _project(
    given: dict[str, Value], warn: Callable[[str], None]
) -> Iterator[tuple[str, dict[str, Value]]]:
    """A note for its description and instructions, and one for each of its documents."""
    project, name = text_at(given, "uuid"), text_at(given, "name")
    labels: dict[str, Value] = {"source": _address(project), "created_at": given.get("created_at")}
    body = paragraphs([text_at(given, "description"), text_at(given, "prompt_template")]) or name
    yield f"claude project {project}", {"title": name, "body": body, **labels}
    for place, document in enumerate(list_at(given, "docs")):
        title, text = text_at(document, "filename"), text_at(document, "content").strip()
        if not text:
            warn(f"The document {quoted(title)} has no text, and is left out.")
        key = f"claude project {project} {text_at(document, 'uuid') or place}"
        yield key, {"title": title, "body": text, "project": name, **labels}


def _address(project: str) -> str:
    return f"https://claude.ai/project/{project}"
