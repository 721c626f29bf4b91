"""Finds the notes that name someone without the subject label, which an erasure leaves."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from audit import chain
from memory import events
from memory.access import Access
from memory.text.mentions import Mentions, mentions_of

MENTIONS_A_PAGE = 50
# No index covers earlier revisions or the trash, so their text is read, this much at a time.
CHARS_A_PAGE = 20_000_000
# What fetching a revision costs besides its text.
CHARS_A_ROW = 500
CHARS_AROUND = 40
TEXTS = ("body", "title", "subject", "category", "thread", "source", "properties")


class Place(NamedTuple):
    note_id: UUID
    number: int


@dataclass(frozen=True)
class Mention:
    """The newest revision of a note that holds the name."""

    place: Place
    excerpt: str


@dataclass(frozen=True)
class FoundMentions:
    """`rest` is where to go on, if not every note has been looked at."""

    mentions: list[Mention]
    rest: Place | None


def find_mentions(*, access: Access, name: str, start: Place | None = None) -> FoundMentions:
    """In every revision that the caller may read, in or out of the trash."""
    found = _look_through(access, name, start)
    with transaction.atomic():
        # Admins read the chain, so the row says neither which notes were found nor how many.
        chain.append(events.MENTIONS_SOUGHT, actor=access.actor, data={})
    return found


def _look_through(access: Access, name: str, start: Place | None) -> FoundMentions:
    revisions = access.revisions().order_by("note_id", "-number")
    if start:
        revisions = revisions.filter(
            Q(note_id__gt=start.note_id) | Q(note_id=start.note_id, number__lte=start.number)
        )
    rows = revisions.values_list("note_id", "number", "tags", *TEXTS).iterator(chunk_size=50)
    mentions, chars = mentions_of(name), 0
    found: dict[UUID, Mention] = {}
    for note_id, number, tags, *texts in rows:
        if chars > CHARS_A_PAGE or (len(found) == MENTIONS_A_PAGE and note_id not in found):
            # No revision is numbered 0, so that goes on with the next note.
            rest = Place(note_id, 0 if note_id in found else number)
            return FoundMentions(list(found.values()), rest)
        chars += sum(map(len, texts)) + CHARS_A_ROW
        naming = filter(mentions, filter(None, [*texts, *tags]))
        if note_id not in found and (text := next(naming, None)):
            found[note_id] = Mention(Place(note_id, number), _excerpt(text, name, mentions))
    return FoundMentions(list(found.values()), None)


def _excerpt(text: str, name: str, mentions: Mentions) -> str:
    """Folding moves every offset, so the name is sought in one stretch after another."""
    step = len(name) + CHARS_AROUND
    at = next((at for at in range(0, len(text), step) if mentions(text[at : at + 2 * step])), 0)
    start, end = max(at - CHARS_AROUND, 0), at + 2 * step + CHARS_AROUND
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
