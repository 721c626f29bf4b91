"""Forms and fields that several pages share."""

from typing import Any

from django import forms

from heartwood.classification import Level


class ChangeForm(forms.Form):
    """Changes something that exists. Give its state as the initial `seen`.

    Shown again after a mistake, the form keeps the state that its values were taken from. Its
    tag needs `autocomplete="off"`, or Back would fill old values in beside a new state.
    """

    seen = forms.CharField(required=False, widget=forms.HiddenInput)


class LevelField(forms.TypedChoiceField):
    """A classification or clearance. With a `blank` label it is optional, and may be None."""

    # Django's own words would show the level's number.
    default_error_messages = {"invalid_choice": "That level is not open to you now. Choose again."}

    def __init__(self, *, blank: str = "", **options: Any) -> None:
        super().__init__(
            choices=[("", blank), *Level.choices] if blank else Level.choices,
            coerce=lambda number: Level(int(number)),
            required=not blank,
            empty_value=None,
            **options,
        )
