"""A past recall, put together from its chain row, its explanation and its line in the audit."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID

from audit.chain.hashed_rows import HashedRow, hashed_rows
from audit.models import Entry
from audit.retrieval.trails import find_call
from heartwood.errors import NotFound, Unavailable
from memory import events
from memory.access import Access
from memory.recall.codec import question_from
from memory.recall.explanations import Kept, KeptCandidate, kept_for
from memory.recall.outcomes import Reason
from memory.recall.question import Question


@dataclass(frozen=True)
class PastRecall:
    """Without its line in the audit, `question` has no query, category or tags."""

    entry: HashedRow
    time: datetime
    data: dict[str, Any]
    question: Question
    kept: Kept | None

    @cached_property
    def candidates(self) -> list[KeptCandidate]:
        """Best first. The chain alone knows only the notes that the reply named."""
        if self.kept:
            return self.kept.candidates
        returned = [
            KeptCandidate(
                UUID(each["note_id"]), revision=each["revision"], score=each["score"] / 1_000_000
            )
            for each in self.data["results"]
        ]
        dropped = [
            KeptCandidate(UUID(each["note_id"]), reason=Reason(each["reason"]), relevant=True)
            for each in self.data["dropped"]
        ]
        return returned + dropped

    @property
    def result_ids(self) -> list[UUID]:
        return [UUID(each["note_id"]) for each in self.data["results"]]

    @property
    def lacks_text_filter(self) -> bool:
        settings = self.data["settings"]
        return not self.question.query and (settings["category_set"] or settings["tags_set"])


def find_own_recall(access: Access, recall_id: UUID) -> PastRecall:
    actor = access.actor
    filed = Entry.objects.filter(
        log_id=actor.organization_id, ref=recall_id, event=events.RECALLED.name
    )
    entry = next(iter(hashed_rows(actor.organization_id, filed)), None)
    asker = str(actor.token_id), actor.end_user_id and str(actor.end_user_id)
    if entry is None or (entry.actor.get("token_id"), entry.actor.get("end_user_id")) != asker:
        raise NotFound.about(
            "recall_id",
            "This token made no such recall. Give the recall_id from one of its own recall "
            "replies. A search cannot be explained.",
        )
    if not (entry.is_intact and entry.time):
        raise Unavailable("This recall's chain row is damaged. Ask an admin to verify the chain.")
    data = entry.data
    call = find_call(actor, recall_id)
    query, with_text = (call.query, call.settings) if call else ("", {})
    question = question_from(query, with_text | data["settings"], access)
    return PastRecall(entry, entry.time, data, question, kept_for(recall_id))
