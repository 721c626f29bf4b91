"""What a person chooses about an import: with the upload, and again beside its preview."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.conf import settings

from memory.access import Access
from memory.models import PERSONAL
from memory.transfer.files import SUFFIXES
from memory.transfer.formats.headers import FirstRow
from memory.transfer.formats.moments import DateOrder
from memory.transfer.options import Namesakes, Options
from memory.transfer.sources import UPLOAD_LIMITS

# Room in the request for the other fields, and for each file's headers.
FORM_BYTES = 64 * 1024
COLUMNS_OFFERED = 100
MAX_NAME_CHARS = 1000


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class ColumnsField(forms.MultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        """Which columns there are is known only when the files are read, which checks them."""
        return len(value) <= MAX_NAME_CHARS


class ChoicesForm(forms.Form):
    space = forms.ChoiceField(label="Into the space", initial=PERSONAL)
    date_order = forms.ChoiceField(
        label="01/02/2026 means",
        required=False,
        choices=[
            ("", "Report it as unclear"),
            (DateOrder.DAY_FIRST, "1 February"),
            (DateOrder.MONTH_FIRST, "January 2"),
        ],
    )
    encoding = forms.CharField(
        label="Encoding, if not Unicode",
        required=False,
        max_length=40,
        widget=forms.TextInput({"placeholder": "Windows-1252"}),
    )
    overwrite = forms.BooleanField(
        label="Take a file's version even if its note has a newer edit", required=False
    )

    copy = forms.BooleanField(label="Copy them into my personal space", required=False)
    first_row = forms.ChoiceField(
        label="A table's first row",
        required=False,
        choices=[
            ("", "Decide by its cells"),
            (FirstRow.HEADER, "Is its header"),
            (FirstRow.DATA, "Is data"),
        ],
    )
    title_column = forms.CharField(
        required=False, strip=False, max_length=MAX_NAME_CHARS, widget=forms.Select
    )
    text_columns = ColumnsField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none to take them all. Those left out are kept as properties.",
    )
    namesakes = forms.ChoiceField(
        label="Files named like earlier ones",
        required=False,
        choices=[
            ("", "Decide by their text"),
            (Namesakes.UPDATE, "Update the earlier notes"),
            (Namesakes.KEEP, "Keep both"),
        ],
    )

    def __init__(self, access: Access, *args: Any) -> None:
        super().__init__(*args)
        self.fields["space"].choices = [  # type: ignore[attr-defined]
            (space.slug, space.slug) for space in access.spaces if space.can_write
        ]

    def offer_columns(self, found: Iterable[str]) -> None:
        found = [name for name in found if len(name) <= MAX_NAME_CHARS]
        chosen = [self.cleaned_data.get("title_column"), *self.cleaned_data.get("text_columns", [])]
        names = dict.fromkeys(filter(None, [*found[:COLUMNS_OFFERED], *chosen]))
        choices = [(name, name) for name in names]
        self.fields["text_columns"].widget.choices = choices
        self.fields["title_column"].widget.choices = [("", "The likeliest"), *choices]

    def choices(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in ChoicesForm.base_fields}

    def named_space(self) -> str | None:
        """The personal space is the form's default, so choosing it shows no intent."""
        space: str = self.cleaned_data["space"]
        return None if space == PERSONAL and not self.cleaned_data["copy"] else space

    def options(self) -> Options:
        order, namesakes = self.cleaned_data["date_order"], self.cleaned_data["namesakes"]
        first_row = self.cleaned_data["first_row"]
        return Options(
            encoding=self.cleaned_data["encoding"],
            date_order=DateOrder(order) if order else None,
            overwrite=self.cleaned_data["overwrite"],
            namesakes=Namesakes(namesakes) if namesakes else None,
            text_columns=self.cleaned_data["text_columns"],
            title_column=self.cleaned_data["title_column"],
            first_row=FirstRow(first_row) if first_row else None,
            max_notes=UPLOAD_LIMITS.files,
        )


class UploadForm(ChoicesForm):
    uploads = forms.Field(
        label="Files",
        widget=SeveralFiles(
            {
                "accept": ",".join([*SUFFIXES, ".json", ".zip"]),
                "data-most-files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
                "data-most-bytes": settings.DATA_UPLOAD_MAX_MEMORY_SIZE - FORM_BYTES,
            }
        ),
        help_text="Up to 100 files and 16 MiB. Zip a folder, such as an Obsidian vault, first.",
        error_messages={"required": "Choose at least one file."},
    )
