"""Brings a note up to date with its file, unless that would undo someone's work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast
from uuid import UUID

from heartwood.classification import Level
from heartwood.errors import Conflict
from memory.access import Access
from memory.models import Kind, Note, Revision
from memory.notes.changes import Change
from memory.notes.labels import Labels, labels_of, readable_among
from memory.text.edits import BodyEdit, Operation
from memory.transfer.entries import ImportEntry
from memory.transfer.matching import (
    Match,
    readings,
    same_body,
    same_labels,
    same_properties,
    same_text,
)

# What a label becomes when it is taken out of a file. The others keep their values.
BLANKS: Labels = {
    "kind": Kind.SEMANTIC,
    "category": "",
    "tags": [],
    "subject": "",
    "expires_at": None,
    "thread": "",
    "source": "",
}


@dataclass(frozen=True, kw_only=True)
class Update:
    """`links` are the notes that the file supersedes.

    They are only ever added: an export leaves out those that its member could not read.
    """

    access: Access
    entry: ImportEntry
    match: Match
    note: Note
    links: Sequence[UUID]

    def is_needed(self) -> bool:
        current, former = self.note.current, self.entry.former
        # An earlier release's export has nothing to add to its own note.
        if former and former.note_id and replace(self, entry=former)._is_met_by(current):
            return False
        return not self._is_met_by(current)

    def is_outdated(self) -> bool:
        """Whether the file only repeats what the note said before its last edits."""
        earlier = self.access.revisions(self.note).exclude(id=self.note.current_id)
        if self.entry.note_id is None:
            # Going back to an earlier text is an edit, when it is made in the note's own file.
            earlier = earlier.filter(number=self.match.base)
        else:
            taken_back = self.note.import_changes.filter(is_taken_back=True)
            earlier = earlier.exclude(number__in=taken_back.values("after"))
        updates = [replace(self, entry=each) for each in readings(self.entry)]
        revisions = earlier.iterator(chunk_size=20)
        return any(update._is_met_by(each) for each in revisions for update in updates)

    def change(self, *, overwrite: bool) -> Change:
        entry, current = self.entry, self.note.current
        if self.match.base < current.number and not overwrite:
            raise Conflict(
                f"Both the file and the note {self.note.id} have changed. "
                "Merge them by hand, or import with overwrite to take the file's version."
            )
        labels = self._labels_over(current)
        labels["supersedes"] = list(dict.fromkeys([*self._seen_links(current), *self.links]))
        return Change(
            body=None if same_body(entry, current) else BodyEdit(Operation.REPLACE, entry.body),
            title=entry.title,
            labels=labels,
            properties=entry.properties_json if self._gives("properties") else None,
            expected_revision=current.number,
        )

    def warnings(self) -> list[str]:
        """What the file asks for and does not get."""
        given, current = self.entry.labels, self.note.current
        kept = []
        if given.get("classification", Level.RESTRICTED) < current.classification:
            kept.append(f"The note stays {Level(current.classification).label}.")
        if current.personal_data and given.get("personal_data") is False:
            kept.append("The note stays personal data.")
        if current.protected and given.get("protected") is False:
            kept.append("The note stays protected.")
        warnings = [f"{each} An import never lowers protection: use the console." for each in kept]
        if all(x.note_class not in (None, self.note.note_class) for x in readings(self.entry)):
            warnings.append(f"The class stays {self.note.note_class}, because it never changes.")
        if self._gives("supersedes") and set(self._seen_links(current)) - set(self.links):
            warnings.append("The note still supersedes another. Remove that link in the console.")
        return warnings

    @cached_property
    def _stated(self) -> set[str]:
        return {*self.entry.stated, *self.match.stated}

    def _gives(self, name: str) -> bool:
        return name in self._stated

    def _labels_over(self, revision: Revision) -> Labels:
        labels = cast(Labels, {name: each for name, each in BLANKS.items() if self._gives(name)})
        labels |= self.entry.labels
        labels["classification"] = max(
            Level(revision.classification), labels.get("classification", Level.PUBLIC)
        )
        labels["personal_data"] = revision.personal_data or labels.get("personal_data", False)
        labels["protected"] = revision.protected or labels.get("protected", False)
        is_earlier = revision != self.note.current
        if self.entry.path and (is_earlier or revision.source.endswith(f"/{self.entry.path}")):
            # Imported by itself, a file does not show the folders that it lies in. And one that
            # has only moved is no rival to an edit.
            labels["source"] = revision.source
        return labels

    def _seen_links(self, revision: Revision) -> list[UUID]:
        return readable_among(self.access, labels_of(revision)["supersedes"])

    def _is_met_by(self, revision: Revision) -> bool:
        return (
            same_text(self.entry, revision)
            and same_labels(self._labels_over(revision), revision)
            and (not self._gives("properties") or same_properties(self.entry, revision))
            and set(map(str, self.links)) <= set(revision.supersedes)
        )
