"""The reader's careful look at what a quick call returned, and at what it cut."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from audit.models.retrieval import Hit
from memory.access import Access
from memory.recall.capture import hit_of
from memory.recall.outcomes import Candidate, Evidence, Outcome, Reason, Support
from memory.recall.pipeline import Shortlist, shortlist
from memory.recall.question import Effort, Question
from memory.recall.reading import reorder
from memory.recall.support import weigh

CANDIDATES_READ = 20
# A note below the cut is better if the reader scores it this much above every result.
BETTER_BY = 1.0
BELOW_THE_CUT = "below_cut"


@dataclass(frozen=True)
class Look:
    """`lead` is a better note below the cut, or else the best of those that were returned."""

    answers: bool
    lead: Hit

    @property
    def found_better(self) -> bool:
        return self.lead["reason"] == BELOW_THE_CUT


def look_again(
    access: Access, question: Question, returned: Collection[UUID], *, asked_at: datetime
) -> Look | None:
    """None if the reader cannot help, or if a returned note is no longer what was returned."""
    found = shortlist(
        access, replace(question, effort=Effort.NORMAL), returned, asked_at, in_the_past=True
    )
    if found.reading is None:
        return None
    ids = [each.note_id for each in found.candidates]
    later = access.notes().filter(id__in=ids, current__created_at__gt=asked_at)
    changed = set(later.values_list("id", flat=True))
    existed = [each for each in found.candidates if each.note_id not in changed]
    found = replace(found, candidates=reorder(existed, found.reading, CANDIDATES_READ))
    eligible = [each for each in found.candidates if each.reason is None]
    results = [each for each in eligible if each.note_id in returned]
    brought = {note_id for each in eligible for note_id in each.brings} - changed
    if not results or set(returned) - brought - {each.note_id for each in results}:
        return None

    outcome = _weighed(found, question, results)
    lead = hit_of(results[0], outcome)
    if better := _better_than(outcome.results, eligible):
        with_it = _weighed(found, question, [better])
        if with_it.support is Support.STRONG:
            cut = Reason.RANK if len(returned) == question.top_k else Reason.BUDGET
            lead = hit_of(better, with_it, cut) | {"reason": BELOW_THE_CUT}
            if cut is Reason.BUDGET:
                lead["detail"] = f"not within top-{question.top_k} and the word budget"
    return Look(outcome.support is Support.STRONG, lead)


def _weighed(found: Shortlist, question: Question, results: list[Candidate]) -> Outcome:
    careful = replace(question, effort=Effort.CAREFUL)
    outcome = Outcome(careful, Evidence.FOUND, found.candidates, results, results[0])
    return weigh(outcome, found.topic, found.reading)


def _better_than(results: list[Candidate], eligible: list[Candidate]) -> Candidate | None:
    def read(candidate: Candidate) -> float:
        return float("-inf") if candidate.reader is None else candidate.reader

    best = max(eligible, key=read)
    is_cut = best.note_id not in {each.note_id for each in results}
    return best if is_cut and read(best) > max(map(read, results)) + BETTER_BY else None
