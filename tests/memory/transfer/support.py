"""Runs the two commands as an operator does, and reads notes back."""

import io
import re
from dataclasses import dataclass

from django.core.management import CommandError, call_command

from memory.models import Note
from memory.transfer.files import read_portions

LABELS = (
    *("title", "body", "properties", "kind", "category", "tags", "classification"),
    *("personal_data", "subject", "occurred_at", "expires_at", "thread", "source", "protected"),
)


@dataclass
class Run:
    out: str
    err: str
    failure: str

    @property
    def counts(self):
        """Those that are not zero, such as {"created": 2}."""
        found = re.findall(r"(\d+) (created|updated|unchanged|skipped|failed)", self.out)
        return {result: int(count) for count, result in found if count != "0"}


def run(command, person, path, *arguments):
    out, err, failure = io.StringIO(), io.StringIO(), ""
    member = ["--org", person.organization.slug, "--user", person.user.username]
    try:
        call_command(command, str(path), *member, *arguments, stdout=out, stderr=err)
    except CommandError as error:
        failure = str(error)
    return Run(out.getvalue(), err.getvalue(), failure)


def import_notes(person, path, *arguments):
    return run("import_notes", person, path, *arguments)


def export_notes(person, path, *arguments):
    done = run("export_notes", person, path, *arguments)
    assert not done.failure
    return path


def read_entries(sources, **how):
    return [entry for portion in read_portions(sources, **how) for entry in portion]


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def rewrite(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def titled(title):
    return Note.objects.get(current__title=title).current


def contents(person, space="personal"):
    """All that a space's notes say, in order, with links as places in that order."""
    access = person.access
    notes = list(access.notes().filter(space_id=access.space(space).id).order_by("position"))
    places = {str(note.id): place for place, note in enumerate(notes)}
    return [
        {name: getattr(note.current, name) for name in LABELS}
        | {"class": note.note_class, "supersedes": [places[id_] for id_ in note.current.supersedes]}
        for note in notes
    ]
