"""Makes a revision's passages, which are searchable by keyword as soon as they are stored."""

import re
from collections.abc import Iterable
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
from memory.text.wordings import wording_key

TITLE_CHARS = 100
OPENING_CHARS = 2000

_QUESTION = re.compile(r"\?(?!\w)|？")


def passage_text(revision: Revision, passage: Passage | Piece) -> str:
    """What is indexed: the passage under the note's title, its headings and its table's header."""
    title = revision.title if passage.start == 0 else revision.title[:TITLE_CHARS]
    is_derived = revision.title == title_from(revision.body[:OPENING_CHARS])
    is_said = is_derived or passage.context.startswith(title)
    is_left_out = is_said or (passage.role == Role.UNKNOWN and passage.start > 0)
    lines = ["" if is_left_out else title, passage.context]
    return "\n".join([*filter(None, lines), revision.body[passage.start : passage.end]])


def passages_for(revision: Revision) -> list[Passage]:
    """Unsaved passages."""
    return [_passage(revision, piece) for piece in passages.split(revision.body)]


def _passage(revision: Revision, piece: Piece) -> Passage:
    is_first = piece.start == 0
    labels = [revision.category, *revision.tags] if is_first else []
    text = passage_text(revision, piece)
    terms = note_terms(" ".join([text, *labels]))
    own_text = text if is_first else revision.body[piece.start : piece.end]
    said_of = [revision.subject, revision.thread, *labels]
    return Passage(
        note_id=revision.note_id,
        **piece._asdict(),
        wording=wording_key(revision.title, revision.body, said_of) if is_first else 0,
        terms=np.array([term_key(term) for term in terms], dtype="<i8").tobytes(),
        asks=bool(_QUESTION.search(own_text)),
    )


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
    """An edit replaces a note's first passage, which has its labels, and one run of the others.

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
        return Q(start=0) | Q(start__gte=self.start, start__lt=self.end)


def passage_change(previous: Revision, revision: Revision) -> PassageChange:
    """It holds only while `previous` is the note's current revision."""
    stored = Passage.objects.filter(note_id=previous.note_id)
    old = [Piece._make(row) for row in stored.order_by("start").values_list(*Piece._fields)]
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
        fresh=[_passage(revision, each) for each in (first, *new[before : len(new) - after])],
        start=starts[before] if before else 0,
        end=starts[len(old) - after],
        shift=shift,
    )
    keep_vectors(previous, stored.filter(change.replaced()).defer("terms"), revision, change.fresh)
    return change
