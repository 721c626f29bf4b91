"""The inspector's controls. They accept exactly what the recall tool accepts."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any
from uuid import UUID

from django import forms
from django.http import QueryDict
from rest_framework import serializers

from heartwood.console.forms import ChangeForm
from memory.models import EndUser, Kind, NoteClass, Token
from memory.recall.question import (
    MAX_AGE_DAYS,
    MAX_BUDGET_WORDS,
    MAX_QUERY_CHARS,
    MAX_RESULTS,
    Effort,
    OnMissing,
    Question,
)
from memory.tools.arguments import filters_in
from memory.tools.recall import QueryArguments

ON_MISSING = {
    OnMissing.REPORT.value: "Report missing evidence",
    OnMissing.CLOSEST.value: "Use the closest memory",
}
EFFORTS = {"": "Normal", Effort.CAREFUL.value: "Careful: the reader re-orders"}
MORE_FILTERS = ("space", "note_class", "category", "tags", "as_of", "timezone")


class WholeNumber(forms.IntegerField):
    """A text box, because a browser sends a number box with a typo in it as empty."""

    def __init__(self, low: int, high: int, *, blank: str = "", **kwargs: Any) -> None:
        message = f"Enter a whole number from {low} to {high:,}."
        attributes = {"inputmode": "numeric", "placeholder": blank}
        super().__init__(
            min_value=low,
            max_value=high,
            required=not blank,
            widget=forms.TextInput(attributes),
            error_messages=dict.fromkeys(
                ("required", "invalid", "min_value", "max_value"), message
            ),
            **kwargs,
        )


class Option(forms.TypedChoiceField):
    default_error_messages = {"invalid_choice": "Choose one from the list."}


class ToolArgument(forms.CharField):
    """Text that the tool's own argument of this name parses."""

    def __init__(self, name: str, placeholder: str, **kwargs: Any) -> None:
        widget = forms.TextInput({"placeholder": placeholder})
        super().__init__(required=False, widget=widget, **kwargs)
        self.argument = name

    def clean(self, value: Any) -> Any:
        if not (text := super().clean(value)):
            return None
        try:
            return QueryArguments().fields[self.argument].run_validation(text)
        except serializers.ValidationError as error:
            detail: Any = error.detail
            problems = next(iter(detail.values())) if isinstance(detail, dict) else detail
            raise forms.ValidationError(str(problems[0])) from None


def _any_or(values: Iterable[str]) -> list[tuple[str, str]]:
    return [("", "Any"), *((value, value) for value in values)]


class SettingsForm(forms.Form):
    """The controls that the lesson and real notes share."""

    use_required_attribute = False

    asker = Option(label="Who is asking")
    max_age_days = WholeNumber(0, MAX_AGE_DAYS, blank="any", label="Maximum age")
    kind = Option(label="Memory kind", choices=_any_or(Kind.values), coerce=Kind, required=False)
    include_superseded = forms.BooleanField(label="Include superseded", required=False)
    top_k = WholeNumber(1, MAX_RESULTS, label="Top-k")
    budget_words = WholeNumber(1, MAX_BUDGET_WORDS, blank="none", label="Word budget")
    on_missing = Option(label="When nothing answers", choices=ON_MISSING, coerce=OnMissing)

    def __init__(self, data: Mapping[str, Any], *, askers: Mapping[str, str]) -> None:
        super().__init__(data)
        self.offer("asker", askers.items())

    def offer(self, name: str, choices: Iterable[tuple[str, str]]) -> None:
        self.fields[name].choices = list(choices)  # type: ignore[attr-defined]

    def question(self, query: str) -> Question:
        given = self.cleaned_data
        return Question(
            query=query,
            filters=filters_in({k: v for k, v in given.items() if v not in (None, "")}),
            top_k=given["top_k"],
            budget_words=given["budget_words"],
            on_missing=given["on_missing"],
            effort=given.get("effort") or Effort.NORMAL,
            timezone=given.get("timezone") or "",
        )


class InspectorForm(SettingsForm, ChangeForm):
    asker = Option(label="Who is asking", required=False)
    query = forms.CharField(
        label="Question",
        max_length=MAX_QUERY_CHARS,
        required=False,
        widget=forms.Textarea({"rows": 1, "placeholder": "Ask what your agent asked"}),
    )
    effort = Option(label="Effort", choices=EFFORTS, coerce=Effort, required=False)
    space = Option(label="Space", required=False)
    note_class = Option(
        label="Class", choices=_any_or(NoteClass.values), coerce=NoteClass, required=False
    )
    category = ToolArgument("category", "any", label="Category")
    tags = ToolArgument("tags", "ops, database", label="Tags")
    as_of = ToolArgument("as_of", "2026-03-01", label="As of")
    timezone = ToolArgument("timezone", "your own", label="Time zone")
    find = forms.CharField(
        label="Find a note",
        max_length=MAX_QUERY_CHARS,
        required=False,
        widget=forms.TextInput({"placeholder": "Its words or its ID"}),
    )
    check = forms.UUIDField(required=False, widget=forms.HiddenInput)

    def __init__(
        self,
        data: QueryDict,
        *,
        username: str,
        agents: Iterable[Token],
        spaces: Iterable[str],
        end_user: EndUser | None,
    ) -> None:
        self.end_user = end_user
        self.agents = {str(token.id): token for token in agents}
        names = {
            id_: f"{token.name} (project spaces only)"
            if token.app_id and not end_user
            else token.name
            for id_, token in self.agents.items()
        }
        super().__init__(data, askers={"": f"You ({username})", **names})
        self.offer("space", _any_or(spaces))
        self.needed_ids: set[UUID] = set()
        for text in data.getlist("needed"):
            with suppress(ValueError):
                self.needed_ids.add(UUID(text))

    @property
    def end_user_id(self) -> UUID | None:
        return self.end_user.id if self.end_user else None

    @property
    def token(self) -> Token | None:
        return self.agents.get(self.cleaned_data["asker"])

    @property
    def more_filters(self) -> list[forms.BoundField]:
        return [self[name] for name in MORE_FILTERS]

    @property
    def uses_more_filters(self) -> bool:
        return any(self.data.get(name) for name in MORE_FILTERS)


def values_of(question: Question) -> dict[str, str]:
    """What each control holds when it shows this question."""
    filters = question.filters
    has_syntax = any("," in tag or tag.startswith("[") for tag in filters.tags)
    values = {
        "query": question.query,
        "space": filters.space,
        "note_class": filters.note_class,
        "kind": filters.kind,
        "category": filters.category,
        "tags": json.dumps(filters.tags, ensure_ascii=False)
        if has_syntax
        else ", ".join(filters.tags),
        "max_age_days": filters.max_age_days,
        "include_superseded": "on" if filters.include_superseded else "",
        "as_of": filters.as_of and filters.as_of.isoformat().replace("+00:00", "Z"),
        "timezone": question.timezone,
        "top_k": question.top_k,
        "budget_words": question.budget_words,
        "on_missing": question.on_missing,
        "effort": question.effort if question.effort is Effort.CAREFUL else None,
    }
    return {name: "" if value is None else str(value) for name, value in values.items()}
