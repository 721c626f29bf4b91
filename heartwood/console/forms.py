"""Form fields that several pages share."""

from typing import Any

from django import forms

from heartwood.classification import Level


class LevelField(forms.TypedChoiceField):
    """A classification or clearance. With a `blank` label it is optional, and may be None."""

    def __init__(self, *, blank: str = "", **options: Any) -> None:
        super().__init__(
            choices=[("", blank), *Level.choices] if blank else Level.choices,
            coerce=lambda number: Level(int(number)),
            required=not blank,
            empty_value=None,
            **options,
        )
