"""What a note stands in place of: the notes that it supersedes, directly or through others."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from heartwood.db.batches import batches
from memory.access import Access
from memory.models import Note

# Each costs a query under the space's lock. Repeats of the same words come with it.
MAX_REWORDINGS = 5


class Generation(NamedTuple):
    number: int
    protected: bool
    wording: tuple[int, str]
    supersedes: list[UUID]


def lineage_of(access: Access, note_ids: Collection[UUID]) -> dict[UUID, Generation]:
    """These notes and their predecessors, as far as the caller may read them."""
    notes = access.notes()
    known: dict[UUID, Generation] = {}
    for batch in batches(note_ids):
        known |= _read(notes.filter(id__in=batch))
    lineage: dict[UUID, Generation] = {}

    def follow(unvisited: list[UUID]) -> set[UUID]:
        """Returns where the links lead out of what is known."""
        unread = set()
        while unvisited:
            if (note_id := unvisited.pop()) not in known:
                unread.add(note_id)
            elif note_id not in lineage:
                lineage[note_id] = known[note_id]
                unvisited += known[note_id].supersedes
        return unread

    unread = follow(list(known))
    for _ in range(MAX_REWORDINGS):
        for batch in batches(unread):
            wordings = notes.filter(id__in=batch).values("current__fingerprint")
            known |= _read(notes.filter(current__fingerprint__in=wordings))
        unread = follow(list(unread & known.keys()))
    return lineage


def stand_ins(
    lineage: Mapping[UUID, Generation], originals: Iterable[UUID], *, in_same_words: bool = False
) -> dict[UUID, UUID]:
    """Maps the originals, and each note that has taken the place of one, to that original."""
    successors = defaultdict(list)
    for note_id, note in lineage.items():
        for retired in filter(lineage.__contains__, note.supersedes):
            if not in_same_words or lineage[retired].wording == note.wording:
                successors[retired].append(note_id)
    found = {each: each for each in originals}
    unvisited = list(found)
    while unvisited:
        retired = unvisited.pop()
        later = [each for each in successors[retired] if each not in found]
        found |= dict.fromkeys(later, found[retired])
        unvisited += later
    return found


def _read(notes: QuerySet[Note]) -> dict[UUID, Generation]:
    columns = ("number", "protected", "fingerprint", "subject", "supersedes")
    rows = notes.values_list("id", *(f"current__{name}" for name in columns))
    return {
        note_id: Generation(number, protected, (fingerprint, subject), list(map(UUID, supersedes)))
        for note_id, number, protected, fingerprint, subject, supersedes in rows
    }
