from collections import defaultdict
from datetime import datetime
from typing import Any, Self, cast
from uuid import UUID

from django import forms
from django.db.models import Q

from heartwood.classification import Level
from heartwood.console.forms import ChangeForm, LevelField
from heartwood.seen import Seen
from memory.access import Access
from memory.models import PERSONAL, Concern, Kind, NoteClass, Revision
from memory.notes.changes import Change
from memory.notes.drafts import Draft
from memory.notes.labels import Labels, labels_of, readable_among
from memory.recall.question import MAX_QUERY_CHARS
from memory.text.bodies import title_from
from memory.text.edits import BodyEdit, Operation

LESS_COMMON = ["source", "subject", "thread", "occurred_at", "expires_at", "supersedes"]

# Room for the most tags or links that a note may have. A longer text is not worth splitting.
LONGEST_LIST = 10_000


def _with_unix_newlines(text: str) -> str:
    """Browsers send every line break as CRLF, whatever the text had."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


class BodyField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return _with_unix_newlines(super().to_python(value) or "")


class MomentField(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")


class FindForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=MAX_QUERY_CHARS)
    space = forms.CharField(required=False)
    kind = forms.ChoiceField(
        required=False,
        choices=[("", "Any kind"), *((kind, kind.capitalize()) for kind in Kind.values)],
        widget=forms.Select({"aria-label": "Kind"}),
    )
    note_class = forms.ChoiceField(
        required=False,
        choices=[("", "Any class"), (NoteClass.NOTE, "Notes"), (NoteClass.MEMORY, "Memories")],
        widget=forms.Select({"aria-label": "Class"}),
    )
    author = forms.UUIDField(required=False, widget=forms.Select({"aria-label": "Author"}))
    agent = forms.UUIDField(required=False, widget=forms.Select({"aria-label": "Agent"}))

    def offer_writers(self, access: Access) -> None:
        """Only those who last wrote a note that the viewer may read."""
        columns = ("author_id", "author__username", "token_id", "agent_name")
        writers = access.notes().values_list(*(f"current__{name}" for name in columns)).distinct()
        authors = {user_id: username for user_id, username, _, _ in writers}
        names = defaultdict(list)
        for _, username, token_id, name in writers:
            if token_id:
                names[token_id, username].append(name)
        # A token that was renamed has written under several names.
        agents = {
            token_id: f"{' / '.join(sorted(each))} ({username})"
            for (token_id, username), each in names.items()
        }
        for field, labels in [("author", authors), ("agent", agents)]:
            if chosen := self.cleaned_data[field]:
                labels.setdefault(chosen, f"An {field} with no notes here")
            choices = sorted(labels.items(), key=lambda choice: choice[1].casefold())
            self.fields[field].widget.choices = [("", f"Any {field}"), *choices]

    def written_by(self) -> Q:
        """An author's notes include those of their agents."""
        given = self.cleaned_data
        columns = {"current__author_id": given["author"], "current__token_id": given["agent"]}
        return Q(**{column: value for column, value in columns.items() if value})


class NoteForm(forms.Form):
    """Only parses. The limits and rights are checked where the API's are."""

    title = forms.CharField(
        required=False,
        widget=forms.TextInput({"placeholder": "Taken from the first line", "autocomplete": "off"}),
    )
    body = BodyField(strip=False, widget=forms.Textarea({"rows": 18, "aria-label": "Text"}))
    kind = forms.TypedChoiceField(choices=Kind.choices, coerce=Kind, initial=Kind.SEMANTIC)
    classification = LevelField()
    personal_data = forms.BooleanField(label="Holds personal data", required=False)
    protected = forms.BooleanField(
        required=False, help_text="An agent's change to it waits for a person's review."
    )
    source = forms.CharField(required=False, help_text="Where it came from.")
    category = forms.CharField(required=False)
    tags = forms.CharField(
        required=False,
        max_length=LONGEST_LIST,
        widget=forms.TextInput({"placeholder": "Separated by commas"}),
    )
    subject = forms.CharField(required=False, help_text="Whom it is about, for erasure.")
    thread = forms.CharField(required=False)
    occurred_at = MomentField(label="Occurred (UTC)", required=False)
    expires_at = MomentField(label="Expires (UTC)", required=False)
    supersedes = forms.CharField(
        required=False, max_length=LONGEST_LIST, help_text="IDs of the notes that it retires."
    )

    def __init__(self, access: Access, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        classification: Any = self.fields["classification"]
        classification.choices = Level.choices[: access.actor.clearance + 1]

    def clean_tags(self) -> list[str]:
        return list(self.cleaned_data["tags"].split(","))

    def clean_supersedes(self) -> list[UUID]:
        try:
            return list(map(UUID, self.cleaned_data["supersedes"].replace(",", " ").split()))
        except ValueError:
            raise forms.ValidationError("Give note IDs, separated by commas.") from None

    def less_common(self) -> list[forms.BoundField]:
        return [self[name] for name in LESS_COMMON]

    def uses_less_common(self) -> bool:
        has_errors = any(field.errors for field in self.less_common())
        return has_errors or bool(self["expires_at"].value() or self["supersedes"].value())

    def _labels(self, names: set[str]) -> Labels:
        labels = {name: self.cleaned_data[name] for name in names & Labels.__optional_keys__}
        if not labels.get("occurred_at"):
            labels.pop("occurred_at", None)
        return cast(Labels, labels)


class NewNoteForm(NoteForm):
    space = forms.ChoiceField()
    note_class = forms.TypedChoiceField(
        label="Class",
        choices=NoteClass.choices,
        coerce=NoteClass,
        required=False,
        empty_value=NoteClass.NOTE,
        initial=NoteClass.NOTE,
    )

    def __init__(self, access: Access, data: Any, initial: dict[str, Any]) -> None:
        defaults = {
            "space": PERSONAL,
            "classification": min(Level.INTERNAL, access.actor.clearance),
            "personal_data": access.actor.end_user_id is not None,
        }
        super().__init__(access, data, defaults | initial)
        space: Any = self.fields["space"]
        space.choices = [(each.slug, each.slug) for each in access.spaces if each.can_write]
        if access.actor.end_user_id:
            space.choices = [(PERSONAL, "This end user’s")]
        # The personal space is the safe place for a draft meant for a space that is closed.
        if not space.valid_value(self.initial["space"]):
            self.initial["space"] = PERSONAL

    def uses_less_common(self) -> bool:
        return super().uses_less_common() or bool(self["occurred_at"].value())

    def draft(self) -> Draft:
        given = self.cleaned_data
        return Draft(
            title=given["title"],
            body=given["body"],
            space=given["space"],
            note_class=given["note_class"],
            labels=self._labels(set(given)),
            vouched_for=Concern.INSTRUCTION,
        )


class EditNoteForm(NoteForm, ChangeForm):
    # Holds the very words that were ticked, so that a tick covers no other lowering.
    agrees_to = forms.CharField(required=False)

    def __init__(self, access: Access, data: Any, current: Revision) -> None:
        labels = labels_of(current)
        initial: dict[str, Any] = {
            **labels,
            "title": "" if current.title == title_from(current.body) else current.title,
            "body": _with_unix_newlines(current.body),
            "tags": ", ".join(current.tags),
            "supersedes": ", ".join(map(str, readable_among(access, labels["supersedes"]))),
            "classification": current.classification,
            "occurred_at": _to_the_minute(current.occurred_at),
            "expires_at": current.expires_at and _to_the_minute(current.expires_at),
            "seen": current.number,
        }
        super().__init__(access, data, initial)
        self.lowering = ""

    @classmethod
    def caught_up(
        cls, access: Access, data: Any, *, opened: Revision | None, current: Revision
    ) -> Self:
        """What the person changed since `opened`, on top of the current revision."""
        typed, newer = cls(access, data, opened or current), cls(access, None, current)
        touched = set(typed.changed_data) - {"seen", "agrees_to"} if opened else {"title", "body"}
        values = {
            name: (typed if name in touched else newer)[name].value() for name in typed.fields
        }
        for name in touched & {"tags", "supersedes"}:
            values[name] = _merged_list(typed.initial[name], values[name], newer.initial[name])
        if opened and current.classification > opened.classification:
            typed.full_clean()
            chosen = typed.cleaned_data.get("classification", Level.PUBLIC)
            values["classification"] = max(chosen, current.classification)
        return cls(access, values, current)

    def clean(self) -> None:
        given, lowered = self.cleaned_data, []
        was = Level(self.initial["classification"])
        if (level := given.get("classification", was)) < was:
            lowered.append(f"lower the classification from {was.label} to {level.label}")
        if self.initial["personal_data"] and not given["personal_data"]:
            lowered.append("no longer treat it as personal data")
        self.lowering = ", and ".join(lowered)
        if self.lowering not in ("", given.get("agrees_to")):
            self.add_error("agrees_to", "Not saved yet: this takes protection off the note.")

    def change(self, seen: Seen) -> Change:
        """Only what was touched: a form cannot show seconds, CRLF or a comma in a tag."""
        given, touched = self.cleaned_data, set(self.changed_data)
        return Change(
            title=given["title"] if "title" in touched else None,
            body=BodyEdit(Operation.REPLACE, given["body"]) if "body" in touched else None,
            labels=self._labels(touched),
            seen=seen,
            vouched_for=Concern.INSTRUCTION,
        )


def _merged_list(opened: str, typed: str | None, newer: str) -> str:
    """The newer list, without what the person took out and with what they added."""
    before, mine, theirs = (
        [item.strip() for item in text.split(",") if item.strip()]
        for text in (opened, typed or "", newer)
    )
    removed = set(before) - set(mine)
    added = [item for item in mine if item not in before]
    return ", ".join(dict.fromkeys(item for item in (*theirs, *added) if item not in removed))


def _to_the_minute(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)
