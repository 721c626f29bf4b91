"""A proposal beside the notes as they stand now, which is what a reviewer decides on."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from audit import chain
from heartwood.errors import NotFound, Stale
from memory import events
from memory.access import Access
from memory.models import Note, Proposal, Revision
from memory.notes.supersession import indexed_notes, successor_ids
from memory.text.merging import merged, with_added_lines


@dataclass(frozen=True)
class Case:
    """`targets` are the notes that it would change or retire, each with its revision back then."""

    proposal: Proposal
    targets: list[tuple[Note, int]]
    # What has superseded any of them since, which gives them no new revision.
    successors: list[Note]

    @property
    def note(self) -> Note | None:
        """The one to edit or delete."""
        return next((note for note, _ in self.targets if note.id == self.proposal.note_id), None)

    @property
    def others(self) -> list[Note]:
        return [note for note, _ in self.targets if note.id != self.proposal.note_id]

    @property
    def state(self) -> str:
        numbers = [0 if note.trashed_at else note.current.number for note, _ in self.targets]
        return str([*numbers, *(note.id.hex for note in self.successors)])

    @property
    def state_when_proposed(self) -> str:
        return str([number for _, number in self.targets])

    @property
    def is_overtaken(self) -> bool:
        return self.state != self.state_when_proposed

    @cached_property
    def base(self) -> Revision | None:
        """What the agent saw, if the note has been edited since."""
        if self.note is None or self.note.current.number == self.proposal.revision:
            return None
        return self.note.revisions.get(number=self.proposal.revision)

    @cached_property
    def _merged_body(self) -> str | None:
        if not (self.note and self.base):
            return self.proposal.body
        texts = self.base.body, self.note.current.body, self.proposal.body
        return merged(*texts) or with_added_lines(*texts)

    @property
    def overwrites(self) -> bool:
        """Whether the agent and a later writer changed the same lines."""
        return self._merged_body is None

    @cached_property
    def outcome(self) -> Proposal:
        """What the note would say: the agent's changes, on top of any that were made since."""
        outcome = copy(self.proposal)
        if self.note and self.base:
            current, base = self.note.current, self.base.content()
            for name, value in current.content().items():
                if getattr(outcome, name) == base[name]:
                    setattr(outcome, name, value)
            outcome.body = self._merged_body or self.proposal.body
            outcome.classification = max(outcome.classification, current.classification)
            outcome.personal_data |= current.personal_data
        # Or else superseding a note would be the way to take its protection off.
        outcome.protected |= any(note.current.protected for note in self.others)
        return outcome


def waiting(access: Access) -> QuerySet[Proposal]:
    return access.proposals().filter(status=Proposal.Status.PENDING)


def waiting_on(access: Access, note: Note) -> list[UUID]:
    return list(in_order(waiting(access).filter(targets__note=note)).values_list("id", flat=True))


def in_order(proposals: QuerySet[Proposal]) -> QuerySet[Proposal]:
    return proposals.order_by("created_at", "position", "id")


def find_case(access: Access, proposal_id: UUID) -> Case:
    found = access.proposals().select_related("token__owner").filter(id=proposal_id).first()
    if found is None:
        raise NotFound("There is no such proposal.")
    if found.status != Proposal.Status.PENDING:
        raise Stale(f"Nothing was done, because this write was {found.status} meanwhile.")
    return case_of(access, found)


def case_of(access: Access, proposal: Proposal) -> Case:
    targets = proposal.targets.select_related("note__current__author").order_by("note_id")
    successors = _successors_since(access, proposal, {target.note_id for target in targets})
    return Case(proposal, [(target.note, target.revision) for target in targets], successors)


def _successors_since(access: Access, proposal: Proposal, note_ids: set[UUID]) -> list[Note]:
    if not note_ids:
        return []
    table = indexed_notes(access, proposal.space_id)
    ids = {each for note_id in note_ids for each in successor_ids(table, note_id)} - note_ids
    later = access.notes().filter(id__in=ids, current__created_at__gt=proposal.created_at)
    return list(later.select_related("current").defer("current__body").order_by("id"))


@transaction.atomic
def record_shown(access: Access, cases: Iterable[Case]) -> None:
    shown = [str(case.proposal.id) for case in cases]
    if shown or access.actor.end_user_id:
        chain.append(events.PROPOSALS_SHOWN, actor=access.actor, data={"proposal_ids": shown})
