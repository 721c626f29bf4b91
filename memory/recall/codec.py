"""A question as it is stored, and back. A new setting needs one line in `_SETTINGS`.

The retrieval audit keeps what was set, under the names of recall's arguments. The chain and
recall checks keep every setting but no text: a space by its ID, and of a free-text filter only
that it was set. Rows of both forms are never rewritten.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import datetime
from enum import StrEnum
from typing import Any

from memory.access import Access
from memory.models import Kind, NoteClass
from memory.recall.question import Effort, Filters, OnMissing, Question

# Each stored name, with the attribute that it fills and how it is read back.
_SETTINGS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "space": ("space", str),
    "class": ("note_class", NoteClass),
    "kind": ("kind", Kind),
    "category": ("category", str),
    "tags": ("tags", tuple),
    "max_age_days": ("max_age_days", int),
    "include_superseded": ("include_superseded", bool),
    "as_of": ("as_of", datetime.fromisoformat),
    "top_k": ("top_k", int),
    "budget_words": ("budget_words", int),
    "on_missing": ("on_missing", OnMissing),
    "effort": ("effort", Effort),
    "timezone": ("timezone", str),
    "automatic": ("automatic", bool),
}
_FREE_TEXT = ("category", "tags")
_FILTERS = {field.name for field in fields(Filters)}


def with_text(question: Question) -> dict[str, Any]:
    given = _encode(question)
    return {name: value for name, value in given.items() if _UNSET.get(name) != value}


def without_text(asked: Question | Filters, access: Access) -> dict[str, Any]:
    settings = _encode(asked)
    space = settings.pop("space")
    # A check is recognized by its settings, and those of format 1 have none of these.
    for name in ("effort", "timezone", "automatic"):
        if settings.get(name) == _UNSET[name]:
            del settings[name]
    settings["space_id"] = str(access.space(space).id) if space else None
    for name in _FREE_TEXT:
        settings[f"{name}_set"] = bool(settings.pop(name))
    return settings


def question_from(
    query: str, settings: Mapping[str, Any], access: Access | None = None
) -> Question:
    """Reads either form, or both merged. `access` names a space that is stored by its ID.

    A space that may no longer be read is left unset: see `asks_in_lost_space`.
    """
    if access:
        slugs = {str(space.id): space.slug for space in access.spaces}
        settings = {**settings, "space": slugs.get(settings["space_id"])}
    values: dict[str, Any] = {"budget_words": None} | {
        attribute: read(settings[name])
        for name, (attribute, read) in _SETTINGS.items()
        if settings.get(name) is not None
    }
    filters = Filters(**{name: values.pop(name) for name in _FILTERS & values.keys()})
    return Question(query=query, filters=filters, **values)


def asks_in_lost_space(settings: Mapping[str, Any], question: Question) -> bool:
    return settings["space_id"] is not None and question.filters.space is None


def _encode(asked: Question | Filters) -> dict[str, Any]:
    values = vars(asked) | (vars(asked.filters) if isinstance(asked, Question) else {})
    return {
        name: _plain(values[attribute])
        for name, (attribute, _) in _SETTINGS.items()
        if attribute in values
    }


def _plain(value: object) -> object:
    match value:
        case StrEnum():
            return value.value
        case datetime():
            return value.isoformat()
        case tuple():
            return list(value)
    return value


# The audit always shows the number of results and the budget, even where they are the defaults.
_UNSET = _encode(Question(query="")) | {"top_k": None, "budget_words": None}
