"""Argument types. Models write loose JSON, so these accept whatever has only one meaning."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import islice
from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from heartwood.timezones import timezone_named
from memory.notes.revisions import YEARS
from memory.text.bodies import unstorable
from memory.text.json_size import MAX_VALUES, has_more_values

_ITEM = re.compile(r"[^,\s][^,]*")


class Text(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # `unstorable` covers DRF's two checks of characters, faster and with a position.
        self.validators = [each for each in self.validators if hasattr(each, "limit_value")]

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        if problem := unstorable(text):
            raise ValidationError(problem)
        return text


class Slug(Text):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=50, **kwargs)

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(data).lower()


class TimeZone(Text):
    def to_internal_value(self, data: Any) -> str:
        if name := timezone_named(super().to_internal_value(data)):
            return name
        raise ValidationError("Use an IANA name, such as Europe/Berlin or America/New_York.")


class Id(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> UUID:
        try:
            return UUID(data.strip())
        except (AttributeError, ValueError):
            raise ValidationError("Give the whole ID, a UUID from an earlier reply.") from None


class Choice(serializers.ChoiceField):
    """A name in any letter case, which becomes the value that it maps to."""

    def __init__(self, values: Mapping[str, object], **kwargs: Any) -> None:
        super().__init__(list(values), **kwargs)
        self.values = values

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, str) and (name := data.strip().lower()) in self.values:
            return self.values[name]
        raise ValidationError(f"Use one of: {', '.join(self.values)}.")


class Moment(serializers.DateTimeField):
    """ISO 8601. A date alone is its midnight, and a time without a zone is UTC."""

    def to_internal_value(self, value: Any) -> Any:
        try:
            moment = datetime.fromisoformat(value.strip().upper())
        except (AttributeError, ValueError):
            raise ValidationError(
                "Use ISO 8601, such as 2026-03-01 or 2026-03-01T14:30:00Z."
            ) from None
        if moment.year not in YEARS:
            raise ValidationError(f"The year must be from {YEARS[0]} to {YEARS[-1]}.")
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


class Expiry(Moment):
    """Null means "not given", so lifting an expiry needs a word."""

    allow_blank = True

    def to_internal_value(self, value: Any) -> Any:
        if isinstance(value, str) and value.strip().lower() in ("", "never"):
            return None
        return super().to_internal_value(value)


class LooseList(serializers.ListField):
    """A list, or a string that holds one as JSON or with commas."""

    allow_blank = True

    def __init__(self, *, max_length: int, **kwargs: Any) -> None:
        super().__init__(max_length=max_length, **kwargs)
        self._most = max_length

    def to_internal_value(self, data: Any) -> list[Any]:
        if isinstance(data, str):
            data = self._split(data)
        if isinstance(data, list) and len(data) > self._most:
            self.fail("max_length", max_length=self._most)
        if data == [""]:  # A model's filler for a list.
            data = []
        return super().to_internal_value(data)

    def _split(self, text: str) -> object:
        if not text.lstrip().startswith("["):
            return [item[0].strip() for item in islice(_ITEM.finditer(text), self._most + 1)]
        is_flat = not isinstance(self.child, serializers.Serializer)
        if has_more_values(text, self._most if is_flat else MAX_VALUES):
            self.fail("max_length", max_length=self._most)
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise ValidationError('Give a list, such as ["a", "b"].') from None
