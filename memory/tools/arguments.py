"""The base of every tool's arguments, and the groups of them that tools share."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields as dataclass_fields
from difflib import get_close_matches
from functools import cached_property
from typing import Any, cast

from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.settings import api_settings

from heartwood.classification import Level
from heartwood.errors import Invalid
from memory.access import Access
from memory.models import Kind, NoteClass
from memory.notes.idempotency import IdempotencyKey
from memory.notes.labels import EMPTY, MAX_SUPERSEDED, MAX_TAG_CHARS, MAX_TAGS, Labels
from memory.notes.revisions import MAX_CHARS
from memory.recall.question import MAX_AGE_DAYS, Filters
from memory.tools.fields import Choice, Expiry, Id, LooseList, Moment, Slug, Text

MAX_PROBLEMS = 10

KINDS = {kind.value: kind for kind in Kind}
CLASSES = {note_class.value: note_class for note_class in NoteClass}
LEVELS = {level.label: level for level in Level}


class Shape(serializers.Serializer[Any]):
    """A serializer whose field `note_class` appears as `class`, which Python reserves."""

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        if field := fields.get("note_class"):
            field.source = field.source or "note_class"
        return {
            name.removeprefix("note_") if name == "note_class" else name: each
            for name, each in fields.items()
        }

    def to_representation(self, instance: Any) -> dict[str, Any]:
        """As DRF's, less its search for dotted and callable sources, which no tool uses."""
        read = instance.__getitem__ if isinstance(instance, dict) else instance.__getattribute__
        return {
            name: None if (value := read(source)) is None else present(value)
            for name, source, present in self._presenters
        }

    @cached_property
    def _presenters(self) -> list[tuple[str, str, Callable[[Any], Any]]]:
        return [
            (name, str(field.source), field.to_representation)
            for name, field in self.fields.items()
        ]


class Arguments(Shape):
    """Null or an optional "" means "not given". An unknown name is an error, never ignored."""

    taken_by = "tool"

    def parse(self, data: object) -> dict[str, Any]:
        try:
            parsed: dict[str, Any] = self.run_validation({} if data is None else data)
        except ValidationError as error:
            problems = dict(list(_flatten(error.detail, ""))[:MAX_PROBLEMS])
            message = " ".join(
                f"{name}: {' '.join(texts)}" if name else " ".join(texts)
                for name, texts in problems.items()
            )
            raise Invalid(message, fields={k: v for k, v in problems.items() if k}) from None
        return parsed

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, Mapping):
            raise ValidationError({"": ["The arguments must be a JSON object."]})
        if unknown := [name for name in data if name not in self.fields][:MAX_PROBLEMS]:
            raise ValidationError({printable(name): [self._hint(name)] for name in unknown})
        given = {k: v for k, v in data.items() if not _is_filler(self.fields[k], v)}
        return super().to_internal_value(given)

    def _hint(self, unknown: str) -> str:
        if nearest := get_close_matches(unknown[:100].lower(), list(self.fields), n=1):
            return f"Unknown argument. Did you mean {nearest[0]}?"
        return f"Unknown argument. This {self.taken_by} takes: {', '.join(self.fields) or 'none'}."


def _is_filler(field: Any, value: object) -> bool:
    """A field that has an empty value keeps it, because an edit clears a label with that."""
    if field.required or not isinstance(value, str) or getattr(field, "allow_blank", False):
        return value is None
    return not (value.strip() if getattr(field, "trim_whitespace", True) else value)


def printable(name: str) -> str:
    """A caller's made-up name, safe to repeat in a reply."""
    return name[:100].encode(errors="replace").decode().replace("\x00", "?")


def _flatten(detail: Any, path: str) -> Iterator[tuple[str, list[str]]]:
    if isinstance(detail, Mapping):
        for name, inner in detail.items():
            if isinstance(name, int):
                yield from _flatten(inner, f"{path}[{name}]")
            elif name in ("", api_settings.NON_FIELD_ERRORS_KEY):
                yield from _flatten(inner, path)
            else:
                yield from _flatten(inner, f"{path}.{name}" if path else name)
    else:
        yield path, [str(message) for message in detail]


def tags_field(help_text: str) -> LooseList:
    return LooseList(
        child=Text(max_length=MAX_TAG_CHARS),
        max_length=MAX_TAGS,
        required=False,
        help_text=help_text,
    )


def short_text(name: str, help_text: str) -> Text:
    return Text(max_length=MAX_CHARS[name], allow_blank=True, required=False, help_text=help_text)


class FilterArguments(Arguments):
    space = Slug(required=False, help_text="Default: all that you may read.")
    note_class = Choice(CLASSES, required=False, help_text="note: documents. memory: facts.")
    kind = Choice(KINDS, required=False, help_text="Only this kind.")
    category = short_text("category", "Only this category.")
    tags = tags_field("Only with all these tags.")
    max_age_days = serializers.IntegerField(
        min_value=0,
        max_value=MAX_AGE_DAYS,
        required=False,
        help_text="Drops older notes, even the right one.",
    )
    include_superseded = serializers.BooleanField(required=False, help_text="Also retired notes.")
    as_of = Moment(required=False, help_text="As things stood then. ISO 8601.")


def filters_in(arguments: Mapping[str, Any]) -> Filters:
    given = {
        each.name: arguments[each.name]
        for each in dataclass_fields(Filters)
        if each.name in arguments
    }
    given["tags"] = tuple(given.get("tags", ()))
    return Filters(**given)


def idempotency_key_field() -> Text:
    return Text(
        max_length=200,
        required=False,
        help_text="Any unique string. Makes a retry safe.",
    )


class LabelArguments(Arguments):
    kind = Choice(KINDS, required=False, help_text="A fact (default), an event or a how-to.")
    category = short_text("category", "Free text.")
    tags = tags_field("Free text.")
    classification = Choice(
        LEVELS, required=False, help_text="Default: internal. You cannot lower it."
    )
    personal_data = serializers.BooleanField(
        required=False, help_text="True bars outside services. You cannot clear it."
    )
    subject = short_text("subject", "Whom it is about, for erasure.")
    occurred_at = Moment(required=False, help_text="ISO 8601. Default: now.")
    expires_at = Expiry(required=False, help_text='ISO 8601, or "never".')
    thread = short_text("thread", "Groups a conversation's turns.")
    source = short_text("source", "Its origin: a URL, a path or words.")  # type: ignore[assignment]
    supersedes = LooseList(
        child=Id(),
        max_length=MAX_SUPERSEDED,
        required=False,
        help_text="IDs of notes it replaces, in its space.",
    )
    idempotency_key = idempotency_key_field()


def labels_in(arguments: Mapping[str, Any], *, empty_ones: bool = False) -> Labels:
    """An empty label counts as not given, unless the caller wants those too."""
    labels = {k: v for k, v in arguments.items() if k in Labels.__annotations__}
    return cast(Labels, {k: v for k, v in labels.items() if empty_ones or v not in EMPTY})


def idempotency_key_in(
    access: Access, arguments: Mapping[str, Any], tool_name: str
) -> IdempotencyKey | None:
    if key := arguments.get("idempotency_key"):
        return IdempotencyKey.of(
            access, key, json.dumps([tool_name, arguments], sort_keys=True, default=str)
        )
    return None
