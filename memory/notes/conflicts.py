"""Lists the facts that seem to contradict or repeat each other. It changes none of them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models.functions import Substr
from django.utils import timezone

from audit import chain
from audit.proof.rows import Value
from memory import events
from memory.access import Access
from memory.index.cache import readable_corpus
from memory.index.embedder import current_embedder
from memory.index.facts import FactVectors, oldest_first, standing_facts
from memory.index.postings import highest
from memory.index.table import id_key
from memory.models import KeptPair, Revision
from memory.recall.pairs import Fact, Pair, key_of, pair_of, unsettled
from memory.recall.replacement import LIKELY, POSSIBLE, Nearness, best_odds, nearness
from memory.text.statements import COMPARED_CHARS

# One look compares some facts with all the others: the more there are, the fewer it takes.
COMPARISONS = 5_000_000
FEWEST_A_LOOK, MOST_A_LOOK = 50, 500
NEIGHBOURS = 16
CONFLICTS_SHOWN = 30
KEPT_SHOWN = 20


@dataclass(frozen=True)
class Side:
    """The revision comes without its body, which `text` holds."""

    revision: Revision
    text: str

    @property
    def fact(self) -> Fact:
        return fact_of(self.revision, self.text)


@dataclass(frozen=True)
class Conflict:
    older: Side
    newer: Side
    is_duplicate: bool = False
    is_likely: bool = False

    @property
    def state(self) -> str:
        return state_of(self.older.revision, self.newer.revision)


@dataclass(frozen=True)
class Look:
    """The conflicts whose newer side is among `looked_at`: places among the facts, newest first."""

    conflicts: list[Conflict]
    found: int
    looked_at: range
    facts: int
    kept: list[Conflict]


def look_for_conflicts(*, access: Access, space: str | None = None, start: int = 0) -> Look | None:
    """None without a model. The viewer learns what the facts say, so the chain records them."""
    if (embedder := current_embedder()) is None:
        return None
    corpus = readable_corpus(access, space, embedder)
    rows = oldest_first(corpus, np.flatnonzero(standing_facts(corpus, timezone.now())))[::-1]
    size = min(max(COMPARISONS // max(len(rows), 1), FEWEST_A_LOOK), MOST_A_LOOK)
    looked_at = range(len(rows))[start : start + size]

    facts = FactVectors(corpus, rows, embedder.profile)
    suspects = [
        (corpus.notes.revision_id(older), corpus.notes.revision_id(newer), near)
        for older, newer, near in _older_neighbours(facts, looked_at)
    ]
    sides = _sides({id_ for older, newer, _ in suspects for id_ in (older, newer)})
    by_note = {side.revision.note_id: side for side in sides.values()}
    pairs = _one_for_each(unsettled(list(_pairs(suspects, sides)), corpus.notes))
    conflicts = [
        Conflict(
            by_note[pair.older.note_id],
            by_note[pair.newer.note_id],
            is_duplicate=pair.is_duplicate,
            is_likely=pair.odds >= LIKELY,
        )
        for pair in pairs[:CONFLICTS_SHOWN]
    ]
    kept = _lately_kept(access, space)
    _record(access, [*conflicts, *kept])
    return Look(conflicts, len(pairs), looked_at, len(rows), kept)


def fact_of(revision: Revision, text: str) -> Fact:
    space_key = id_key(revision.note.space_id)
    return Fact(revision.note_id, space_key, revision.kind, revision.subject, revision.title, text)


def state_of(older: Revision, newer: Revision) -> str:
    return f"{older.number} {newer.number}"


def _older_neighbours(facts: FactVectors, places: range) -> Iterator[tuple[int, int, Nearness]]:
    """The rows of each pair that is near enough for its wording to matter."""
    if not places:
        return
    for place, cosines in zip(places, facts.cosines(np.array(places)), strict=True):
        nearest = highest(cosines, NEIGHBOURS + 1)
        older = nearest[nearest > place]
        nears = nearness(cosines[older], np.tile(cosines[nearest], (len(older), 1)))
        for row, near in zip(facts.rows[older].tolist(), nears, strict=True):
            if best_odds(near) >= POSSIBLE:
                yield row, facts.rows.item(place), near


def _sides(revision_ids: Collection[UUID]) -> dict[UUID, Side]:
    revisions = Revision.objects.select_related("note", "author").defer("body", "properties")
    # One character more shows that a text is too long to compare.
    found = revisions.annotate(opening=Substr("body", 1, COMPARED_CHARS + 1)).in_bulk(revision_ids)
    return {id_: Side(each, each.opening) for id_, each in found.items()}


def _pairs(suspects: list[tuple[UUID, UUID, Nearness]], sides: dict[UUID, Side]) -> Iterator[Pair]:
    facts = {id_: side.fact for id_, side in sides.items()}
    for older, newer, near in suspects:
        # Either may have been erased a moment ago.
        pair = pair_of(facts[older], facts[newer], near) if {older, newer} <= facts.keys() else None
        if pair and (pair.is_duplicate or pair.odds >= POSSIBLE):
            yield pair


def _one_for_each(pairs: list[Pair]) -> list[Pair]:
    """Each older fact with its likeliest rival, the likeliest first."""
    chosen: dict[UUID, Pair] = {}
    for pair in sorted(pairs, key=lambda each: -each.odds):
        chosen.setdefault(pair.older.note_id, pair)
    return list(chosen.values())


def _lately_kept(access: Access, space: str | None) -> list[Conflict]:
    kept = KeptPair.objects.filter(
        access.readable("older__"),
        access.readable("newer__"),
        older__space_id__in=[each.id for each in access.spaces_to_read(space)],
        older__trashed_at=None,
        newer__trashed_at=None,
    )
    latest = kept.order_by("-id").values_list("key", "older__current", "newer__current")[
        :KEPT_SHOWN
    ]
    sides = _sides({id_ for _, *ids in latest for id_ in ids})
    return [
        Conflict(sides[older], sides[newer])
        for key, older, newer in latest
        if {older, newer} <= sides.keys() and key == key_of(sides[older].fact, sides[newer].fact)
    ]


@transaction.atomic
def _record(access: Access, conflicts: list[Conflict]) -> None:
    shown = {
        side.revision.note_id: side.revision.number
        for each in conflicts
        for side in (each.older, each.newer)
    }
    if shown:
        data: dict[str, Value] = {
            "count": len(shown),
            "results": [{"note_id": str(id_), "revision": n} for id_, n in shown.items()],
        }
        chain.append(events.CONFLICTS_LISTED, actor=access.actor, data=data)
