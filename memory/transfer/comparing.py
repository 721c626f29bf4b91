"""Whether a file says the same as a revision."""

import json
from collections.abc import Mapping

from memory.models import Revision
from memory.text.keywords import label_key
from memory.text.titles import title_from
from memory.transfer.entries import Entry
from memory.transfer.formats.records import with_plain_newlines

PROTECTION = ("classification", "personal_data")


def agrees(entry: Entry, revision: Revision) -> bool:
    """Whether this is the entry's note, going by its text and all that the entry states."""
    labels = {name: value for name, value in entry.labels.items() if name not in PROTECTION}
    return (
        entry.note_class in (None, revision.note.note_class)
        and same_text(entry, revision)
        and same_labels(labels, revision)
        and (not entry.properties or same_properties(entry, revision))
    )


def same_text(entry: Entry, revision: Revision) -> bool:
    same_title = (entry.title or title_from(entry.body)) == revision.title
    return same_title and same_body(entry, revision)


def same_body(entry: Entry, revision: Revision) -> bool:
    """Editors and git change line endings, and the blank lines at either end."""
    ours, theirs = (with_plain_newlines(each.strip()) for each in (entry.body, revision.body))
    return ours == theirs


def same_labels(labels: Mapping[str, object], revision: Revision) -> bool:
    return all(
        _comparable(value) == _comparable(getattr(revision, name)) for name, value in labels.items()
    )


def same_properties(entry: Entry, revision: Revision) -> bool:
    return bool(entry.properties == json.loads(revision.properties or "{}"))


def _comparable(value: object) -> object:
    """A list is of tags, which match in any order and letter case."""
    return {label_key(tag) for tag in value} if isinstance(value, list) else value
