"""Puts chain rows into words. A row may have been tampered with, so its shape is not assumed."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any
from uuid import UUID

from audit.events import all_events
from audit.models import Entry
from audit.proof.faults import Fault
from audit.proof.walk import parse_row
from heartwood.models import User

AN_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
FACTS_SHOWN = 4
LONGEST_FACT = 24
ICONS = {"agent": "agent", "person": "user", "operator": "server"}
UNNAMED = {"person": "A former user", "operator": "The operator", "system": "Heartwood"}

# Given an organization and some IDs, returns a name for each that its admins may know.
Namer = Callable[[UUID, Collection[str]], Iterable[tuple[UUID, str]]]

_namers: list[Namer] = []


def namer(find_names: Namer) -> Namer:
    _namers.append(find_names)
    return find_names


@namer
def _usernames(organization_id: UUID, ids: Collection[str]) -> Iterable[tuple[UUID, str]]:
    return User.objects.filter(id__in=ids).values_list("id", "username")


@dataclass(frozen=True, kw_only=True)
class Sentence:
    """As in "assistant (for ada) recalled", followed by a few facts from the row's data."""

    entry: Entry
    who: str
    phrase: str
    icon: str = "alert"
    on_behalf_of: str = ""
    time: datetime | None = None
    facts: tuple[str, ...] = ()
    is_damaged: bool = False


def fields_of(entry: Entry) -> dict[str, Any]:
    """The row's fields, with `actor` and `data` as objects. A damaged row has none."""
    with suppress(Fault, AttributeError):
        fields = parse_row(entry.row.encode(), entry.seq)
        if isinstance(fields.get("actor"), dict) and isinstance(fields.get("data"), dict):
            return fields
    return {}


def sentences(organization_id: UUID, entries: Iterable[Entry]) -> list[Sentence]:
    parsed = [(entry, fields_of(entry)) for entry in entries]
    ids = {
        value
        for _, fields in parsed
        for part in ("actor", "data")
        for value in fields.get(part, {}).values()
        if isinstance(value, str) and AN_ID.fullmatch(value)
    }
    names = {str(key): name for find in _namers for key, name in find(organization_id, ids)}
    phrases = {name: event.phrase for name, event in all_events().items()}
    return [_sentence(entry, fields, names, phrases) for entry, fields in parsed]


def indented(entry: Entry) -> str:
    return json.dumps(fields, indent=2) if (fields := fields_of(entry)) else str(entry.row)


def _sentence(
    entry: Entry, fields: Mapping[str, Any], names: Mapping[str, str], phrases: Mapping[str, str]
) -> Sentence:
    try:
        time = datetime.fromisoformat(fields["time"])
    except (KeyError, ValueError):
        return Sentence(entry=entry, who="This row", phrase="is damaged", is_damaged=True)
    actor = fields["actor"]
    kind, agent = str(actor.get("kind")), actor.get("agent")
    user = names.get(str(actor.get("user_id")), "")
    return Sentence(
        entry=entry,
        who=str(agent or user or UNNAMED.get(kind, "Someone")),
        on_behalf_of=user if agent else "",
        phrase=phrases.get(fields["event"], fields["event"]),
        icon=ICONS.get(kind, "settings"),
        time=time,
        facts=tuple(islice(_facts(fields["data"], names), FACTS_SHOWN)),
    )


def _facts(data: Mapping[str, Any], names: Mapping[str, str]) -> Iterator[str]:
    """What can be said briefly. Digests, bare IDs and empty values are left to the row's page."""
    for key, value in sorted(data.items(), key=lambda item: not isinstance(item[1], list)):
        if key == "count" and "results" in data:
            continue
        label = re.sub(r"_id(s?)$", r"\1", key).replace("_", " ")
        if isinstance(value, list) and value:
            yield f"{len(value):,} {label.removesuffix('s') if len(value) == 1 else label}"
        elif isinstance(value, str) and (value in names or 0 < len(value) <= LONGEST_FACT):
            yield f"{label}: {names.get(value) or value.replace('_', ' ')}"
        elif value is True:
            yield label
        elif isinstance(value, int) and value:
            yield f"{label}: {value:,}"
