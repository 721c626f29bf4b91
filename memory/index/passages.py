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
from memory.text.passages import Span

_QUESTION = re.compile(r"\?(?!\w)|？")


def passage_text(title: str, body: str, start: int, end: int) -> str:
    """What is indexed. A title that says more than the body's opening goes with the first."""
    has_own_title = start == 0 and title != title_from(body)
    return f"{title}\n{body[start:end]}" if has_own_title else body[start:end]


def passages_for(revision: Revision) -> list[Passage]:
    """Unsaved passages."""
    return [_passage(revision, span) for span in passages.split(revision.body)]


def _passage(revision: Revision, span: Span) -> Passage:
    text = passage_text(revision.title, revision.body, *span)
    labels = [] if span[0] else [revision.category, *revision.tags]
    terms = note_terms(" ".join([text, *labels]))
    return Passage(
        note_id=revision.note_id,
        start=span[0],
        end=span[1],
        terms=np.array([term_key(term) for term in terms], dtype="<i8").tobytes(),
        asks=bool(_QUESTION.search(text)),
    )


def keep_vectors(
    earlier: Revision, embedded: Iterable[Passage], revision: Revision, fresh: Iterable[Passage]
) -> None:
    """Give `fresh` passages the vectors of earlier ones that had the same text."""
    known = {
        passage_text(earlier.title, earlier.body, each.start, each.end): each
        for each in embedded
        if each.model
    }
    for each in fresh:
        if source := known.get(passage_text(revision.title, revision.body, each.start, each.end)):
            each.model, each.vector = source.model, bytes(source.vector)


@dataclass(frozen=True)
class PassageChange:
    """An edit replaces a note's first passage, which has its labels, and one run of the others.

    So it costs what it changes, however long the note is.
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
    old: list[Span] = list(stored.order_by("start").values_list("start", "end"))[1:]
    first, *new = passages.split(revision.body)
    shift = len(revision.body) - len(previous.body)

    def count_kept(olds: Iterable[Span], news: Iterable[Span], moved: int) -> int:
        def is_kept(pair: tuple[Span, Span]) -> bool:
            (start, end), span = pair
            is_in_place = span == (start + moved, end + moved)
            return is_in_place and previous.body[start:end] == revision.body[slice(*span)]

        return len(list(takewhile(is_kept, zip(olds, news, strict=False))))

    before = count_kept(old, new, 0)
    after = count_kept(reversed(old[before:]), reversed(new[before:]), shift)
    starts = [*(start for start, _ in old), len(previous.body)]
    change = PassageChange(
        fresh=[_passage(revision, span) for span in (first, *new[before : len(new) - after])],
        start=starts[before],
        end=starts[len(old) - after],
        shift=shift,
    )
    keep_vectors(previous, stored.filter(change.replaced()).defer("terms"), revision, change.fresh)
    return change
