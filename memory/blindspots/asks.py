"""A question as the retrieval audit stores it, and back."""

from datetime import datetime
from typing import Any

from audit.models.retrieval import Ask
from memory.models import Kind, NoteClass
from memory.recall.question import DEFAULT_TOP_K, Filters, OnMissing, Question


def settings_of(question: Question) -> dict[str, Any]:
    """Only what was set, under the names of recall's arguments."""
    filters = question.filters
    given = {
        "space": filters.space,
        "class": filters.note_class and filters.note_class.value,
        "kind": filters.kind and filters.kind.value,
        "category": filters.category or None,
        "tags": list(filters.tags) or None,
        "max_age_days": filters.max_age_days,
        "include_superseded": filters.include_superseded or None,
        "as_of": filters.as_of and filters.as_of.isoformat(),
        "top_k": question.top_k,
        "budget_words": question.budget_words,
        "on_missing": None
        if question.on_missing is OnMissing.REPORT
        else question.on_missing.value,
    }
    return {name: value for name, value in given.items() if value is not None}


def question_of(ask: Ask) -> Question:
    """The question that was asked. For get_note, a search for what it tried to open."""
    given = ask.settings
    return Question(
        query=ask.query,
        filters=Filters(
            space=given.get("space"),
            note_class=NoteClass(given["class"]) if "class" in given else None,
            kind=Kind(given["kind"]) if "kind" in given else None,
            category=given.get("category", ""),
            tags=tuple(given.get("tags", ())),
            max_age_days=given.get("max_age_days"),
            include_superseded=given.get("include_superseded", False),
            as_of=datetime.fromisoformat(given["as_of"]) if "as_of" in given else None,
        ),
        top_k=given.get("top_k", DEFAULT_TOP_K),
        budget_words=given.get("budget_words"),
        on_missing=OnMissing(given.get("on_missing", OnMissing.REPORT)),
    )
