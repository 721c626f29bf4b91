"""A proposal as a reviewer sees it."""

from dataclasses import dataclass
from typing import Any

from memory.access import Access
from memory.console.notes.detail import changes_between, labels_in_words
from memory.console.review.concerns import Why, why
from memory.models import Proposal
from memory.review.cases import Case
from memory.text.hidden import made_visible

# A longer text is compared only on its own page, so that a page of the queue stays quick.
MAX_LISTED_CHARS = 20_000
MAX_LISTED_LINES = 30
# A card's heading and its list of retired notes say these.
_SAID_ELSEWHERE = ("Title", "Source", "Supersedes")


@dataclass(frozen=True, kw_only=True)
class Card:
    """Without `changes`, the text is too long to show here."""

    case: Case
    space: str
    title: str
    source: str
    why: Why
    labels: dict[str, str]
    changes: dict[str, Any] | None

    @property
    def whole_text(self) -> str:
        """What the note would say, if the diff leaves some of that out."""
        is_cut_short = self.changes and self.changes["is_cut_short"]
        if not is_cut_short or self.case.proposal.action == Proposal.Action.DELETE:
            return ""
        return made_visible(self.case.outcome.body)


def whole_card(access: Access, case: Case) -> Card:
    return _card(access, case, _changes(access, case))


def listed_card(access: Access, case: Case) -> Card:
    """Shows a change whole or not at all: the line that matters may be its last."""
    texts = [case.proposal.body, case.note.current.body if case.note else ""]
    changes = _changes(access, case) if max(map(len, texts)) <= MAX_LISTED_CHARS else None
    fits = changes is not None and len(changes["lines"]) <= MAX_LISTED_LINES
    return _card(access, case, changes if fits else None)


def _card(access: Access, case: Case, changes: dict[str, Any] | None) -> Card:
    proposal = case.proposal
    labels = labels_in_words(access, case.outcome) if case.note is None else {}
    return Card(
        case=case,
        space=access.space_by_id(proposal.space_id).slug,
        title=made_visible(case.note.current.title if case.note else proposal.title),
        source=made_visible(proposal.source),
        why=why(proposal.concerns, proposal),
        labels={
            name: value
            for name, value in labels.items()
            if name not in _SAID_ELSEWHERE and value not in ("", "no")
        },
        changes=changes,
    )


def _changes(access: Access, case: Case) -> dict[str, Any]:
    current = case.note.current if case.note else None
    if current is None or case.proposal.action != Proposal.Action.DELETE:
        return changes_between(access, current, case.outcome)
    return changes_between(access, current, Proposal(**current.content() | {"body": ""}))
