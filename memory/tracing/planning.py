"""Works out what undoing an agent would do to each note. It changes nothing."""

import hashlib
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import groupby
from uuid import UUID

from django.db.models import Q

from heartwood.db.batches import batches
from memory.access import Access
from memory.models import Note, Revision
from memory.notes.supersession import indexed_notes, successor_ids
from memory.tracing.reversal import Leftover, say_the_same, without_edit
from memory.tracing.writes import AgentWrites

# What one request may take on.
NOTES_A_ROUND = 200
CHARS_A_ROUND = 4_000_000
RUNS_A_NOTE = 20
# How far a page counts ahead, and what the command holds at once. An app may write millions.
NOTES_AT_MOST = 5000


class Effect(StrEnum):
    TRASHED = "trashed"
    EDITED = "edited"
    RESTORED = "restored"


@dataclass(kw_only=True)
class Step:
    """What to do to one note. `settled` are the agent's revisions of which nothing then remains."""

    note: Note
    access: Access
    wanted: Revision | None = None
    move: Effect | None = None
    settled: list[UUID] = field(default_factory=list)
    left: set[Leftover] = field(default_factory=set)
    chars_read: int = 0

    @property
    def end_user_id(self) -> UUID | None:
        return self.access.actor.end_user_id

    @property
    def effects(self) -> list[Effect]:
        return list(filter(None, [self.move, Effect.EDITED if self.wanted else None]))

    @property
    def is_due(self) -> bool:
        return bool(self.effects or self.settled)

    @property
    def unlinked(self) -> list[UUID]:
        """The notes that this one stops superseding."""
        kept = [] if self.move is Effect.TRASHED else (self.wanted or self.note.current).supersedes
        return [UUID(each) for each in self.note.current.supersedes if each not in kept]

    @property
    def adds_links(self) -> bool:
        wanted = self.wanted or self.note.current
        return not set(wanted.supersedes) <= set(self.note.current.supersedes)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`steps` are for some of the `total` notes, after the first `skipped`.

    It `has_more` if there are notes beyond those that were counted.
    """

    writes: AgentWrites
    steps: list[Step]
    skipped: int
    total: int
    has_more: bool
    proposals: int

    @property
    def counts(self) -> Counter[Effect]:
        return Counter(effect for step in self.steps for effect in step.effects)

    @property
    def is_due(self) -> bool:
        return self.proposals > 0 or any(step.is_due for step in self.steps)

    @property
    def state(self) -> str:
        """Changes when something joins or leaves the plan, or a note is edited or moved."""
        states = [(step.note.current_id, step.note.trashed_at, step.settled) for step in self.steps]
        return hashlib.sha256(repr((states, self.proposals)).encode()).hexdigest()


def in_words(counts: Counter[Effect], proposals: int) -> str:
    parts = [f"{count:,} note{'s' * (count != 1)} {effect}" for effect, count in counts.items()]
    if proposals:
        parts.append(f"{proposals:,} waiting write{'s' * (proposals != 1)} rejected")
    return ", ".join(parts) or "no note changed"


def plan_round(writes: AgentWrites, *, skip: int = 0) -> Plan:
    most = skip + NOTES_AT_MOST
    note_ids, steps, chars = writes.note_ids(most + 1), [], 0
    skip = skip if skip < len(note_ids) else 0
    for step in _steps(writes, note_ids[skip : skip + NOTES_A_ROUND]):
        steps.append(step)
        if (chars := chars + step.chars_read) > CHARS_A_ROUND:
            break
    return Plan(
        writes=writes,
        steps=steps,
        skipped=skip,
        total=min(len(note_ids), most),
        has_more=len(note_ids) > most,
        proposals=writes.waiting(),
    )


def plan_many(writes: AgentWrites, *, but: Container[UUID]) -> Plan:
    note_ids = writes.note_ids(NOTES_AT_MOST + 1, but=but)
    steps = list(_steps(writes, note_ids[:NOTES_AT_MOST]))
    return Plan(
        writes=writes,
        steps=steps,
        skipped=0,
        total=len(steps),
        has_more=len(note_ids) > NOTES_AT_MOST,
        proposals=writes.waiting(),
    )


def _steps(writes: AgentWrites, note_ids: Sequence[UUID]) -> Iterator[Step]:
    notes = Note.objects.filter(writes.access.readable()).select_related("current")
    for batch in batches(note_ids, NOTES_A_ROUND):
        found = notes.defer("current__body", "current__properties").in_bulk(batch)
        access = writes.access.covering({note.space_id for note in found.values()})
        end_user_ids = {space.id for space in set(access.spaces) - set(writes.access.own.spaces)}
        standing: dict[UUID, dict[int, UUID]] = {note_id: {} for note_id in batch}
        revisions = writes.standing().filter(note_id__in=batch)
        for note_id, number, revision_id in revisions.values_list("note_id", "number", "id"):
            standing[note_id][number] = revision_id
        for note in filter(None, map(found.get, batch)):
            # The index finds a space by its slug, which all personal spaces share.
            here = access.narrowed(clearance=access.actor.clearance, space_ids={note.space_id})
            if not here.spaces:  # Its end user was erased a moment ago.
                continue
            if note.space_id in end_user_ids:
                here = replace(here, actor=replace(here.actor, end_user_id=note.space_id))
            step = Step(note=note, access=here)
            if not here.spaces[0].can_write:
                step.left.add(Leftover.READ_ONLY)
            else:
                try:
                    _fill_in(step, writes, standing[note.id])
                except Revision.DoesNotExist:  # It was erased a moment ago.
                    continue
            yield step


def _fill_in(step: Step, writes: AgentWrites, standing: dict[int, UUID]) -> None:
    """`standing` has the IDs of the agent's revisions, by number."""
    note = step.note
    # One that it wrote a moment ago, after the note was read, is for the next undo.
    standing = {number: id_ for number, id_ in standing.items() if number <= note.current.number}
    if len(standing) == note.current.number:
        _discard(step, writes, standing)
        return
    if note.id in writes.deletions:
        step.move = Effect.RESTORED
    if not standing:
        return
    current = _read(step, note.current.number)
    wanted = _without_edits(step, current, standing)
    if 1 in standing and Leftover.TANGLED not in step.left:
        first = _read(step, 1)
        if say_the_same(wanted, first):
            _discard(step, writes, standing)
            return
        wanted.supersedes = [each for each in wanted.supersedes if each not in first.supersedes]
        step.left.add(Leftover.ADOPTED)
    step.wanted = None if say_the_same(wanted, current) else wanted


def _without_edits(step: Step, current: Revision, standing: dict[int, UUID]) -> Revision:
    wanted, runs = copy(current), _runs(sorted(standing.keys() - {1}))
    for run in reversed(runs[-RUNS_A_NOTE:]):
        before, after = _read(step, run[0] - 1), _read(step, run[-1])
        wanted, left = without_edit(wanted, before=before, after=after)
        step.left |= left
        step.settled += [] if left else [standing[number] for number in run]
    if len(runs) > RUNS_A_NOTE:
        step.left.add(Leftover.TANGLED)
    return wanted


def _discard(step: Step, writes: AgentWrites, standing: dict[int, UUID]) -> None:
    """The note holds nothing but the agent's work."""
    step.settled, step.left, step.move = sorted(standing.values()), set(), None
    if step.note.trashed_at is None:
        step.move = Effect.TRASHED
        later = successor_ids(indexed_notes(step.access, step.note.space_id), step.note.id)
        is_its_own = Q(current__token_id=writes.token.id)
        if later and step.access.notes().filter(~is_its_own, id__in=later).exists():
            step.left.add(Leftover.REPLACED)


def _runs(numbers: list[int]) -> list[list[int]]:
    """Edits that follow one another are taken back as one."""
    grouped = groupby(enumerate(numbers), key=lambda each: each[1] - each[0])
    return [[number for _, number in run] for _, run in grouped]


def _read(step: Step, number: int) -> Revision:
    revision = step.note.revisions.get(number=number)
    step.chars_read += len(revision.body) + len(revision.properties)
    return revision
