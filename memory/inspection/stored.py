"""Reads back the settings that `Question.without_text` wrote."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from memory.access import Access
from memory.models import Kind, NoteClass
from memory.recall.question import Filters, OnMissing, Question


def question_from(
    settings: Mapping[str, Any],
    access: Access,
    *,
    query: str = "",
    category: str = "",
    tags: Sequence[str] = (),
) -> Question:
    """A space that `access` may no longer read is left unset: see `asks_in_lost_space`."""
    slugs = {str(space.id): space.slug for space in access.spaces}
    return Question(
        query=query,
        filters=Filters(
            space=slugs.get(settings["space_id"]),
            note_class=settings["class"] and NoteClass(settings["class"]),
            kind=settings["kind"] and Kind(settings["kind"]),
            category=category,
            tags=tuple(tags),
            max_age_days=settings["max_age_days"],
            include_superseded=settings["include_superseded"],
            as_of=settings["as_of"] and datetime.fromisoformat(settings["as_of"]),
        ),
        top_k=settings["top_k"],
        budget_words=settings["budget_words"],
        on_missing=OnMissing(settings["on_missing"]),
    )


def asks_in_lost_space(settings: Mapping[str, Any], question: Question) -> bool:
    return settings["space_id"] is not None and question.filters.space is None
