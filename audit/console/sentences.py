"""Puts chain rows into words. A row may have been tampered with, so its shape is not assumed."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any
from uuid import UUID

from audit.chain.hashed_rows import HashedRow
from audit.events import Event, all_events
from audit.ids import AN_ID
from heartwood.models import User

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

    row: HashedRow
    who: str
    phrase: str
    icon: str = "alert"
    on_behalf_of: str = ""
    admin_key: str = ""
    facts: tuple[str, ...] = ()

    @property
    def is_for_end_user(self) -> bool:
        return bool(self.row.actor.get("end_user_id") or self.row.data.get("end_user_id"))


def sentences(organization_id: UUID, rows: Sequence[HashedRow]) -> list[Sentence]:
    ids = {
        value
        for row in rows
        for value in (*row.actor.values(), *row.data.values())
        if isinstance(value, str) and AN_ID.fullmatch(value)
    }
    names = {str(key): name for find in _namers for key, name in find(organization_id, ids)}
    events = all_events()
    return [_sentence(row, names, events.get(row.event)) for row in rows]


def _sentence(row: HashedRow, names: Mapping[str, str], event: Event | None) -> Sentence:
    if not row.fields:
        return Sentence(row=row, who="This row", phrase="is damaged")
    kind, agent = str(row.actor.get("kind")), row.actor.get("agent")
    user = names.get(str(row.actor.get("user_id")), "")
    return Sentence(
        row=row,
        who=str(agent or user or UNNAMED.get(kind, "Someone")),
        on_behalf_of=user if agent else "",
        admin_key=str(row.actor.get("admin_key", "")),
        phrase=event.phrase_for(row.data) if event else row.event,
        icon=ICONS.get(kind, "settings"),
        facts=tuple(islice(_facts(row.data, names), FACTS_SHOWN)),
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
