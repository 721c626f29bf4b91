"""The file of MCP's reference memory server: a line for each entity, and one for each relation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from memory.notes.revisions import MAX_CHARS
from memory.text.bodies import title_from
from memory.text.properties import in_words
from memory.transfer.formats.records import BadRow, Record, Value

# In the opening of a file that is worth reading for them.
SIGNS = re.compile(r'\A(?=.*"entityType"\s*:).*"observations"\s*:', re.DOTALL)

_PEOPLE = ("person", "user")
_ENTITY, _RELATION = {"name", "entityType"}, {"from", "to", "relationType"}
_KEYS = {"type", "observations", *_ENTITY, *_RELATION}


@dataclass
class _Entity:
    line: int | None
    type: str = ""
    facts: list[str] = field(default_factory=list)
    # What the server's forks add.
    more: dict[str, Value] = field(default_factory=dict)


def is_graph(record: Record) -> bool:
    """A line of the file, or the whole graph as the server's `read_graph` returns it."""
    keys = record.fields.keys() - {"type"}
    return keys in (_ENTITY, {*_ENTITY, "observations"}, _RELATION, {"entities", "relations"}) or (
        record.fields.get("type") in ("entity", "relation")
        and (keys >= {*_ENTITY, "observations"} or keys >= _RELATION)
    )


def entities_in(records: Iterable[Record]) -> Iterator[Record | BadRow]:
    """An entity's note has its observations, and a link for each relation that starts from it."""
    entities: dict[str, _Entity] = {}
    for record in records:
        for item in _items(record.fields):
            name = in_words(item.get("name") or item.get("from"))
            if not name:
                yield BadRow(record.line or 1, "It names no entity.")
                continue
            entity = entities.setdefault(name, _Entity(record.line))
            entity.type = entity.type or in_words(item.get("entityType"))
            entity.facts += _facts(name, item)
            entity.more |= {} if "relationType" in item else _more(item)
    for name, entity in entities.items():
        yield _note(name, entity)


def _items(fields: dict[str, Value]) -> list[dict[str, Value]]:
    if "entities" not in fields:
        return [fields]
    listed = [*_as_list(fields["entities"]), *_as_list(fields.get("relations"))]
    return [each if isinstance(each, dict) else {} for each in listed]


def _facts(name: str, item: dict[str, Value]) -> list[str]:
    if "relationType" in item:
        relation = in_words(item["relationType"]).replace("_", " ")
        fact = f"{name} {relation} [[{in_words(item.get('to'))}]]"
        return [f"{fact} ({more})" if (more := in_words(_more(item))) else fact]
    return list(filter(None, map(in_words, _as_list(item.get("observations")))))


def _more(item: dict[str, Value]) -> dict[str, Value]:
    return {key: value for key, value in item.items() if key not in _KEYS}


def _as_list(value: Value) -> list[Value]:
    return value if isinstance(value, list) else [value] if value else []


def _note(name: str, entity: _Entity) -> Record:
    facts = ("- " + fact.replace("\n", "\n  ") for fact in dict.fromkeys(entity.facts))
    title = name if len(name) <= MAX_CHARS["subject"] else title_from(name)
    fields: dict[str, Value] = {
        **entity.more,
        "title": title,
        "body": "\n".join(facts if title == name else [name, *facts]) or name,
        "category": entity.type,
    }
    if entity.type.casefold() in _PEOPLE:
        fields |= {"subject": title, "personal_data": True}
    # The first release took none of these lines.
    return Record(fields, line=entity.line, key=name, former=Record({}))
