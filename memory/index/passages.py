"""Makes a revision's passages, which are searchable by keyword as soon as they are stored."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from uuid import UUID

import numpy as np
from django.db.models import F, Q

from memory.models import Passage, Revision
from memory.text import passages
from memory.text.bodies import title_from
from memory.text.keywords import note_terms, term_key
from memory.text.markdown import Role
from memory.text.passages import Piece
from memory.text.paths import (
    DIARY_TERM,
    has_a_day,
    is_document,
    name_term,
    names_of_path,
    plain_path,
)
from memory.text.properties import PATH_KEY, aliases_in, meaningful, property_lines, read_properties
from memory.text.wordings import wording_key

TITLE_CHARS = 100
OPENING_CHARS = 2000

_QUESTION = re.compile(r"\?(?!\w)|？")


def passage_text(revision: Revision, passage: Passage | Piece) -> str:
    """What is indexed: the passage under the note's title, its headings and its table's header."""
    title = revision.title if passage.start == 0 else revision.title[:TITLE_CHARS]
    if passage.role == Role.PROPERTIES:
        return f"{title}\n{passage.context}"
    is_derived = revision.title == title_from(revision.body[:OPENING_CHARS])
    is_said = is_derived or passage.context.startswith(title)
    is_left_out = is_said or (passage.role == Role.UNKNOWN and passage.start > 0)
    lines = ["" if is_left_out else title, passage.context]
    return "\n".join([*filter(None, lines), revision.body[passage.start : passage.end]])


def passages_for(revision: Revision) -> list[Passage]:
    """Unsaved passages."""
    return _passages(revision, passages.split(revision.body))


def _passages(revision: Revision, pieces: list[Piece]) -> list[Passage]:
    """Of these pieces, which include the first, and of the properties.

    Those have a vector of their own, so that they do not blur the text's. IDs and dates need none.
    """
    made = [_passage(revision, piece) for piece in pieces]
    lines = property_lines(revision.properties)
    if context := meaningful(lines):
        end = len(revision.body)
        made.append(
            Passage(
                note_id=revision.note_id,
                **Piece(end, end, Role.PROPERTIES, context)._asdict(),
                terms=_keys(note_terms("\n".join([revision.title[:TITLE_CHARS], *lines]))),
                asks=False,
            )
        )
    elif lines:
        made[0].terms = bytes(made[0].terms) + _keys(note_terms("\n".join(lines)))
    return made


def _passage(revision: Revision, piece: Piece) -> Passage:
    is_first = piece.start == 0
    labels = [revision.category, *revision.tags] if is_first else []
    text = passage_text(revision, piece)
    terms = note_terms(" ".join([text, *labels]))
    if is_first:
        # A file's name or a subject is often the title, which must not count twice.
        said = set(terms)
        terms += [each for each in note_terms(_setting(revision)) if each not in said]
        terms += dict.fromkeys(map(name_term, _names(revision)))
        terms += [DIARY_TERM] if is_document(revision.source) and has_a_day(revision.source) else []
    own_text = text if is_first else revision.body[piece.start : piece.end]
    said_of = [revision.subject, revision.thread, *labels]
    return Passage(
        note_id=revision.note_id,
        **piece._asdict(),
        wording=_wording(revision, said_of) if is_first else 0,
        terms=_keys(terms),
        asks=bool(_QUESTION.search(own_text)),
    )


def _setting(revision: Revision) -> str:
    """Its path, and the labels that people also use as words of their own.

    An agent's subject is its user by default, and "admin" must not find all of admin's memories.
    """
    is_file = is_document(revision.source) or bool(revision.properties)
    subject = revision.subject if is_file or not revision.agent_name else ""
    return " ".join([plain_path(revision.source), subject, revision.thread if is_file else ""])


def _wording(revision: Revision, labels: list[str]) -> int:
    """Notes that differ in their properties are no copies."""
    return wording_key(revision.title, f"{revision.body}\n{revision.properties}", labels)


def _names(revision: Revision) -> Iterator[str]:
    """What links may call an imported note."""
    properties = read_properties(revision.properties)
    yield from aliases_in(properties)
    for path in (revision.source, properties.get(PATH_KEY)):
        if isinstance(path, str) and is_document(path):
            yield from (revision.title, *names_of_path(path))


def _keys(terms: Iterable[str]) -> bytes:
    return np.array([term_key(term) for term in terms], dtype="<i8").tobytes()


def keep_vectors(
    earlier: Revision, embedded: Iterable[Passage], revision: Revision, fresh: Iterable[Passage]
) -> None:
    """Give `fresh` passages the vectors of earlier ones that had the same text."""
    known = {passage_text(earlier, each): each for each in embedded if each.model}
    for each in fresh:
        if source := known.get(passage_text(revision, each)):
            each.model, each.vector = source.model, bytes(source.vector)


@dataclass(frozen=True)
class PassageChange:
    """An edit replaces the passages with a note's labels and properties, and one run of the others.

    So it costs what it changes, however long the note is. A new title or heading changes all that
    stands under it.
    """

    fresh: list[Passage]
    # Where the replaced run stood in the old body, and how far the passages after it move.
    start: int
    end: int
    shift: int

    def store(self, note_id: UUID) -> None:
        stored = Passage.objects.filter(note_id=note_id)
        stored.filter(self.replaced()).delete()
        if self.shift:
            later = stored.filter(start__gte=self.end)
            later.update(start=F("start") + self.shift, end=F("end") + self.shift)
        Passage.objects.bulk_create(self.fresh, batch_size=2000)

    def replaced(self) -> Q:
        return Q(start=0) | Q(role=Role.PROPERTIES) | Q(start__gte=self.start, start__lt=self.end)


def passage_change(previous: Revision, revision: Revision) -> PassageChange:
    """It holds only while `previous` is the note's current revision."""
    stored = Passage.objects.filter(note_id=previous.note_id)
    of_body = stored.exclude(role=Role.PROPERTIES).order_by("start")
    old = [Piece._make(row) for row in of_body.values_list(*Piece._fields)]
    # Those of format 1 may be swapped for others before this is stored, so all must go.
    old = [] if any(each.role == Role.UNKNOWN for each in old) else old[1:]
    first, *new = passages.split(revision.body)
    shift = len(revision.body) - len(previous.body)

    def count_kept(olds: Iterable[Piece], news: Iterable[Piece], moved: int) -> int:
        def is_kept(pair: tuple[Piece, Piece]) -> bool:
            was, piece = pair
            is_in_place = piece == was._replace(start=was.start + moved, end=was.end + moved)
            return is_in_place and passage_text(previous, was) == passage_text(revision, piece)

        return len(list(takewhile(is_kept, zip(olds, news, strict=False))))

    before = count_kept(old, new, 0)
    after = count_kept(reversed(old[before:]), reversed(new[before:]), shift)
    starts = [*(each.start for each in old), len(previous.body)]
    change = PassageChange(
        fresh=_passages(revision, [first, *new[before : len(new) - after]]),
        start=starts[before] if before else 0,
        end=starts[len(old) - after],
        shift=shift,
    )
    keep_vectors(previous, stored.filter(change.replaced()).defer("terms"), revision, change.fresh)
    return change
