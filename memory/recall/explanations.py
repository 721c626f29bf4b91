"""Keeps what is needed to explain a recall later, inside the recall's own transaction.

The settings and the order of the results are in the recall's chain row, and the query is in the
retrieval audit. This adds only the candidates' scores and outcomes.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from audit.proof.rows import millionths
from audit.retrieval.retention import cutoff, retention_days
from heartwood.db import sql
from heartwood.models import Organization
from memory.access import Access
from memory.models import Explanation
from memory.recall.outcomes import Candidate, Nuance, Outcome, Reason

_ID = re.compile(r'"([0-9a-f]{32})"')
EXPIRED_A_TURN = 500


class KeptCandidate(NamedTuple):
    """A value is None where it is not known."""

    note_id: UUID
    revision: int | None = None
    reason: Reason | None = None
    score: float | None = None
    keyword: float | None = None
    vector: float | None = None
    relevant: bool | None = None
    words: int | None = None
    kind: str | None = None
    successor_id: UUID | None = None
    reader: float | None = None
    nuance: Nuance | None = None
    brought_along: bool = False
    newer_note_id: UUID | None = None


@dataclass(frozen=True)
class Kept:
    """`candidates` come best first. `versions` has each space that the recall looked in."""

    candidates: list[KeptCandidate]
    clearance: int
    versions: Mapping[UUID, int]


def keep_explanation(access: Access, *, recall_id: UUID, outcome: Outcome) -> None:
    """Called before the recall's chain row is appended."""
    spaces = access.spaces_to_read(outcome.question.filters.space)
    outcomes = {
        "clearance": int(access.actor.clearance),
        "versions": {space.id.hex: space.version for space in spaces},
        "candidates": [_encode(candidate) for candidate in outcome.candidates],
    }
    explanation = Explanation(
        id=recall_id,
        organization_id=access.actor.organization_id,
        owner_id=str(access.actor.user_id),
        end_user_id=access.actor.end_user_id,
        outcomes=json.dumps(outcomes, separators=(",", ":")),
    )
    sql.insert(explanation)


def kept_for(recall_id: UUID) -> Kept | None:
    """None after retention or erasure. The caller checks whose recall it is."""
    explanation = Explanation.objects.filter(id=recall_id).first()
    if explanation is None:
        return None
    outcomes = json.loads(explanation.outcomes)
    return Kept(
        candidates=[_decode(values) for values in outcomes["candidates"]],
        clearance=outcomes["clearance"],
        versions={UUID(space_id): version for space_id, version in outcomes["versions"].items()},
    )


def explanations_naming(*, organization_id: UUID, note_ids: Iterable[UUID]) -> set[UUID]:
    """The IDs of the explanations in which any of these notes appears, found in one pass."""
    wanted = {note_id.hex for note_id in note_ids}
    explanations = Explanation.objects.filter(organization_id=organization_id)
    rows = explanations.values_list("id", "outcomes").iterator() if wanted else ()
    return {id_ for id_, outcomes in rows if not wanted.isdisjoint(_ID.findall(outcomes))}


def _encode(candidate: Candidate) -> list[object]:
    """Stored rows depend on this order. Add new values at the end."""
    values: list[object] = [
        candidate.note_id.hex,
        candidate.revision,
        candidate.reason,
        millionths(candidate.score),
        millionths(candidate.keyword),
        None if candidate.vector is None else millionths(candidate.vector),
        int(candidate.relevant),
        candidate.words,
        candidate.kind,
        candidate.successor_id and candidate.successor_id.hex,
        candidate.reader,
        candidate.nuance,
    ]
    if (newer := candidate.newer_note_id) or candidate.brought_along:
        values += [int(candidate.brought_along), newer and newer.hex]
    return values


def _decode(values: list[Any]) -> KeptCandidate:
    note_id, revision, reason, score, keyword, vector, relevant, words, kind, *rest = values
    successor, reader, nuance, brought_along, newer, *_ = *rest, None, None, None, None
    return KeptCandidate(
        note_id=UUID(note_id),
        revision=revision,
        reason=reason and Reason(reason),
        score=score / 1_000_000,
        keyword=keyword / 1_000_000,
        vector=None if vector is None else vector / 1_000_000,
        relevant=bool(relevant),
        words=words,
        kind=kind,
        successor_id=successor and UUID(successor),
        reader=reader,
        nuance=nuance and Nuance(nuance),
        brought_along=bool(brought_along),
        newer_note_id=newer and UUID(newer),
    )


def delete_expired() -> bool:
    """They last as long as retrieval lines, even with the audit off. Says if any may be left."""
    more = False
    for organization_id in Organization.objects.values_list("id", flat=True):
        expired = Explanation.objects.filter(
            organization_id=organization_id, created_at__lt=cutoff(retention_days(organization_id))
        )
        if batch := list(expired.values_list("id", flat=True)[:EXPIRED_A_TURN]):
            Explanation.objects.filter(id__in=batch).delete()
            more |= len(batch) == EXPIRED_A_TURN
    return more
