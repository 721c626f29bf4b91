"""Finds the notes that a note's links name, among those of its space that the reader may read."""

import posixpath
import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from uuid import UUID

import numpy as np
from django.db.models import Value
from django.db.models.functions import Lower

from memory.access import Access
from memory.index.cache import readable_corpus
from memory.index.embedder import current_embedder
from memory.models import Revision
from memory.text.paths import is_document, name_term, names_of_path, without_suffix
from memory.text.properties import PATH_KEY, read_properties

MOST_NAMESAKES = 2


def notes_named(
    access: Access, names: Collection[str], *, within: Revision
) -> dict[str, list[UUID]]:
    """For each name no note, one, or the first of several that have an equal claim.

    A name is a path from the note's own folder or from the top, a file's name, a title or an alias.
    """
    if not names:
        return {}
    space_id = within.note.space_id
    corpus = readable_corpus(access, access.space_by_id(space_id).slug, current_embedder())
    folder = posixpath.dirname(_path_of(within))
    terms = {name: list(map(name_term, _readings(name, folder))) for name in names}
    occurrences = corpus.occurrences(term for each in terms.values() for term in each)
    found = {}
    for name in names:
        holders = (occurrences[term].notes for term in terms[name])
        if (rows := next(filter(len, holders), None)) is not None:
            found[name] = list(map(corpus.notes.note_id, np.unique(rows)[:MOST_NAMESAKES].tolist()))
    return found | _titled(access, space_id, set(names) - set(found))


def _path_of(revision: Revision) -> str:
    paths = (revision.source, read_properties(revision.properties).get(PATH_KEY))
    return next((path for path in paths if isinstance(path, str) and is_document(path)), "")


def _readings(name: str, folder: str) -> list[str]:
    """The likeliest first. A path does not lead to a namesake in some other folder."""
    beside, *_ = names_of_path(posixpath.join(folder, name))
    from_the_top, *tails = names_of_path(name)
    opening_pages = [f"{beside.rstrip('/')}/{page}" for page in ("README", "index")]
    return [
        beside,
        from_the_top,
        without_suffix(name),
        *tails[:1],
        *opening_pages,
        *_journals(name),
    ]


def _journals(name: str) -> list[str]:
    """Logseq calls journals/2026_03_04.md "Mar 4th, 2026"."""
    for spelling in ("%b %d, %Y", "%Y-%m-%d"):
        with suppress(ValueError):
            day = time.strptime(re.sub(r"(?<=\d)(?:st|nd|rd|th)", "", name), spelling)
            return [time.strftime("%Y_%m_%d", day)]
    return []


def _titled(access: Access, space_id: UUID, names: Iterable[str]) -> dict[str, list[UUID]]:
    """Notes that came from no file have only their titles."""
    titles = {name: without_suffix(name) for name in names if name.isprintable()}
    # SQLite lowers only ASCII letters, so the database lowers the names too.
    lowered = [Lower(Value(title)) for title in titles.values()]
    notes = access.notes().filter(space_id=space_id).annotate(lowered=Lower("current__title"))
    ids = defaultdict(list)
    for note_id, title in notes.filter(lowered__in=lowered).values_list("id", "current__title"):
        ids[title.lower()].append(note_id)
    return {name: ids[title.lower()][:MOST_NAMESAKES] for name, title in titles.items()}
