"""Notes as the retrieval audit stores them, and the one that best explains a miss."""

from audit.models.retrieval import Hit
from memory.index.model import current_model
from memory.models import Revision
from memory.recall.outcomes import Candidate, Outcome, Reason, describe

# A note came close if its cosine reached this share of the relevance floor,
CLOSE_SHARE_OF_FLOOR = 0.8
# or if it has about half of the query's words.
CLOSE_KEYWORD_SCORE = 0.3


def hit_of(candidate: Candidate, outcome: Outcome, reason: Reason | None = None) -> Hit:
    reason = reason or candidate.reason
    # Without the successor's title, the detail holds no user's text.
    detail = reason and describe(
        reason,
        outcome.question,
        kind=candidate.kind,
        note_class=candidate.note_class,
        successor_title="",
    )
    hit = Hit(
        note_id=str(candidate.note_id),
        revision=candidate.revision,
        score=candidate.score,
        note_class=candidate.note_class,
        reason=reason.value if reason else "",
        detail=detail or "",
    )
    if candidate.successor_id:
        hit["successor_id"] = str(candidate.successor_id)
    return hit


def opened_hit(revision: Revision) -> Hit:
    return Hit(
        note_id=str(revision.note_id),
        revision=revision.number,
        score=None,
        note_class=revision.note.note_class,
        reason="",
        detail="",
    )


def lead_of(outcome: Outcome) -> Hit | None:
    """The best match, or else one that is no longer current, or else one that came close."""
    if relevant := outcome.best_match or next(iter(outcome.dropped), None):
        return hit_of(relevant, outcome)
    nearest = next(filter(_came_close, outcome.candidates), None)
    return hit_of(nearest, outcome, Reason.IRRELEVANT) if nearest else None


def _came_close(candidate: Candidate) -> bool:
    if candidate.keyword >= CLOSE_KEYWORD_SCORE:
        return True
    model = current_model()
    return model is not None and (candidate.vector or 0) >= CLOSE_SHARE_OF_FLOOR * model.floor
