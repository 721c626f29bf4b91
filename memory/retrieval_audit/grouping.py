"""Decides which blind spot a missed query belongs to: by its words, or else by its meaning."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from uuid import UUID

import numpy as np

from audit.models.retrieval import Status, Trail
from audit.retrieval.spots import Placement
from memory.index.embedder import Embedder, current_embedder
from memory.index.profiles import Profile
from memory.index.table import Floats
from memory.index.vectors import unit
from memory.retrieval_audit.wordings import Wording

# How many of a member's latest wordings a new one is compared with.
RECENT_WORDINGS = 1000


class SameWords:
    """Wordings by their words, which need no model to be matched."""

    def __init__(self) -> None:
        self._by_key: dict[int, list[tuple[Wording, Placement]]] = defaultdict(list)

    def add(self, wording: Wording, place: Placement) -> None:
        self._by_key[place.words_key].append((wording, place))

    def place_of(self, wording: Wording) -> Placement | None:
        alike = self._by_key[wording.key]
        unlike = {place.spot_id for other, place in alike if wording.wants_something_else(other)}
        # An exact repeat stays where it was, whatever has joined it since.
        places = [place for other, place in alike if other.query == wording.query]
        places += [place for _, place in alike if place.spot_id not in unlike]
        return next(iter(places), None)


class Groups:
    """Blind spots' wordings, among which a new one is placed."""

    def __init__(self) -> None:
        self._vectors: list[Floats] = []
        self._spot_ids: list[UUID] = []
        self._members: dict[UUID, list[tuple[int, Wording]]] = defaultdict(list)

    def add(self, spot_id: UUID, wording: Wording) -> None:
        if wording.vector is not None:
            self._members[spot_id].append((len(self._vectors), wording))
            self._vectors.append(wording.vector)
            self._spot_ids.append(spot_id)

    def nearest(self, wording: Wording, profile: Profile) -> UUID | None:
        if wording.vector is None or not self._vectors:
            return None
        cosines = np.array(self._vectors) @ wording.vector
        fits = {}
        near = np.flatnonzero(cosines >= profile.same_question)
        for spot_id in {self._spot_ids[row] for row in near}:
            members = self._members[spot_id]
            # The mean, so that a chain of small steps cannot lead a spot to another subject.
            mean = float(np.mean([cosines[row] for row, _ in members]))
            if mean >= profile.same_question and not any(
                wording.is_distinct_from(member, cosines[row], profile) for row, member in members
            ):
                fits[spot_id] = mean
        return max(fits, key=fits.__getitem__, default=None)


def place_queries(trail: Trail, queries: Iterable[str]) -> dict[str, Placement]:
    """May run the model, so call it outside a transaction."""
    wordings = [Wording(query) for query in dict.fromkeys(queries)]
    known = same_words(trail, wordings)
    embedder = current_embedder()
    groups = cache(lambda: _recent_groups(trail, embedder) if embedder else Groups())
    placements = {}
    for wording in wordings:
        place = known.place_of(wording) or _place(wording, groups(), embedder)
        known.add(wording, place)
        placements[wording.query] = place
    return placements


def same_words(trail: Trail, wordings: Iterable[Wording]) -> SameWords:
    known = SameWords()
    variants = trail.variants.filter(words_key__in={wording.key for wording in wordings})
    rows = variants.order_by("id").values_list("query", "spot_id", "words_key", "model", "vector")
    for query, spot_id, key, model_id, vector in rows:
        place = Placement(spot_id=spot_id, words_key=key, model=model_id, vector=bytes(vector))
        known.add(Wording(query), place)
    return known


def _place(wording: Wording, groups: Groups, embedder: Embedder | None) -> Placement:
    # To an English model, any two texts in one other language look alike.
    if embedder is None or (embedder.reads_only_english and not wording.terms.is_english):
        return Placement(spot_id=uuid.uuid4(), words_key=wording.key)
    vector = embedder.embed_query(wording.query).tobytes()
    wording.vector = unit(vector)
    spot_id = groups.nearest(wording, embedder.profile) or uuid.uuid4()
    groups.add(spot_id, wording)
    return Placement(spot_id=spot_id, words_key=wording.key, model=embedder.id, vector=vector)


def _recent_groups(trail: Trail, embedder: Embedder) -> Groups:
    """Not the resolved ones: a wording that their note does not answer asks something else."""
    recent = trail.variants.filter(model=embedder.id).exclude(spot__status=Status.RESOLVED)
    groups = Groups()
    rows = recent.order_by("-time").values_list("spot_id", "query", "vector")
    for spot_id, query, vector in rows[:RECENT_WORDINGS]:
        groups.add(spot_id, Wording(query, unit(vector)))
    return groups
