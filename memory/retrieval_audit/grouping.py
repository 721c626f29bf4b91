"""Decides which blind spot a missed query belongs to: by its words, or else by its meaning."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

import numpy as np

from audit.models.retrieval import Status, Trail
from audit.retrieval.spots import Placement
from audit.retrieval.tallies import digest, plain
from memory.index.embedder import Embedder, Profile, current_embedder
from memory.index.table import Floats
from memory.text.keywords import query_terms

# How many of a member's latest wordings a new one is compared with.
RECENT_WORDINGS = 1000

# Words that shape a question without changing what it is about.
_FILLER = frozenset(query_terms("get find tell please guide steps process procedure rules").terms)


@dataclass
class Wording:
    query: str
    vector: Floats | None = None

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Stems, less stop words. A compound counts as its parts, so its punctuation does not."""
        return query_terms(self.query).words or (plain(self.query),)

    @cached_property
    def numbers(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if any(map(str.isdigit, word)))

    @cached_property
    def identifiers(self) -> set[tuple[str, ...]]:
        return {identifier.parts for identifier in query_terms(self.query).identifiers}

    @property
    def key(self) -> int:
        return digest(sorted(self.words), self.numbers)

    def is_distinct_from(self, other: "Wording", cosine: float, profile: Profile) -> bool:
        """Whether something that the model barely notices makes this another question."""
        if self.numbers != other.numbers or self._lacks(other) or other._lacks(self):
            return True
        ours, theirs = set(self.words) - _FILLER, set(other.words) - _FILLER
        is_swap = bool(ours & theirs) and len(ours - theirs) == len(theirs - ours) == 1
        return is_swap and cosine < profile.same_but_for_a_word

    def _lacks(self, other: "Wording") -> bool:
        return not all(set(parts) <= set(self.words) for parts in other.identifiers)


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
    same_words = trail.variants.filter(words_key__in={wording.key for wording in wordings})
    known = {
        key: Placement(spot_id=spot_id, words_key=key, model=model_id, vector=bytes(vector))
        for spot_id, key, model_id, vector in same_words.values_list(
            "spot_id", "words_key", "model", "vector"
        )
    }
    if new := [wording for wording in wordings if wording.key not in known]:
        embedder = current_embedder()
        groups = _recent_groups(trail, embedder) if embedder else Groups()
        for wording in new:
            if wording.key not in known:
                known[wording.key] = _place(wording, groups, embedder)
    return {wording.query: known[wording.key] for wording in wordings}


def _place(wording: Wording, groups: Groups, embedder: Embedder | None) -> Placement:
    if embedder is None:
        return Placement(spot_id=uuid.uuid4(), words_key=wording.key)
    vector = embedder.embed_query(wording.query).tobytes()
    wording.vector = _unit(vector)
    spot_id = groups.nearest(wording, embedder.profile) or uuid.uuid4()
    groups.add(spot_id, wording)
    return Placement(spot_id=spot_id, words_key=wording.key, model=embedder.id, vector=vector)


def _recent_groups(trail: Trail, embedder: Embedder) -> Groups:
    """Not the resolved ones: a wording that their note does not answer asks something else."""
    recent = trail.variants.filter(model=embedder.id).exclude(spot__status=Status.RESOLVED)
    groups = Groups()
    rows = recent.order_by("-time").values_list("spot_id", "query", "vector")
    for spot_id, query, vector in rows[:RECENT_WORDINGS]:
        groups.add(spot_id, Wording(query, _unit(vector)))
    return groups


def _unit(stored: bytes | memoryview) -> Floats:
    vector = np.frombuffer(stored, dtype=np.int8).astype(np.float32)
    vector /= np.linalg.norm(vector)
    return vector
