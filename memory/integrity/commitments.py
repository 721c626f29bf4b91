"""Compares the notes in the database with the digests that their chain rows commit to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db import DataError
from django.db.models import F, Func, Q, Subquery

from audit.chain.undecodable import close_cursors
from audit.chain.verification import content_check
from audit.models import Entry, Log
from audit.proof.faults import Fault
from audit.proof.walk import Row, parse_row
from heartwood.db.batches import batches
from memory import events
from memory.integrity import note_state
from memory.models import Note, Revision

WRITES = (events.NOTES_CREATED.name, events.NOTE_EDITED.name)
REVISIONS_A_QUERY = 200
# What Django's converters, or a digest, make of a column that holds the wrong kind of value.
GARBLED = (AttributeError, DataError, TypeError, ValueError)


class Commitment(NamedTuple):
    """A revision as the chain's row `seq` records it."""

    seq: int
    note_id: UUID
    number: int
    space_id: UUID
    digest: str


class Stored(NamedTuple):
    """A revision as the database holds it."""

    digest: str
    space_id: UUID


class Erasures:
    """The last row in which each note or whole space was erased."""

    def __init__(self, log_id: UUID) -> None:
        self._rows = Entry.objects.filter(log_id=log_id, event=events.NOTES_ERASED.name)
        self._last_read = -1
        self._seqs: dict[str, int] = {}
        self.catch_up()

    def catch_up(self) -> None:
        newer = self._rows.filter(seq__gt=self._last_read).order_by("seq")
        for seq, row in newer.values_list("seq", "row").iterator(chunk_size=20):
            self._last_read = seq
            try:
                data = parse_row(row.encode(), seq)["data"]
                self._seqs |= dict.fromkeys([*data["note_ids"], *data["whole_space_ids"]], seq)
            except (Fault, LookupError, *GARBLED):
                # It erases nothing. The walk reports a damaged row when it gets there.
                continue

    def after(self, commitment: Commitment) -> int | None:
        if not self._seqs:
            return None
        seq = max(self._seqs.get(str(key), -1) for key in (commitment.note_id, commitment.space_id))
        return seq if seq > commitment.seq else None


@content_check
class NotesMatchTheirRows:
    """Each recorded revision is unchanged or was erased, and there is no other revision."""

    def __init__(self, log_id: UUID) -> None:
        self._log_id = log_id
        self._revisions = Revision.objects.filter(note__space__organization_id=log_id)
        # One statement sees one moment, so writers that carry on cannot upset the count.
        count = self._revisions.values(count=Func("number", function="COUNT"))
        snapshot = Log.objects.filter(id=log_id).values_list("size", Subquery(count)).first()
        self._size: int = snapshot[0] if snapshot else 0
        self._unaccounted: int = snapshot[1] if snapshot else 0
        self._erasures = Erasures(log_id)

    def check(self, rows: Sequence[Row]) -> None:
        commitments = [
            commitment
            for row in rows
            if row.fields["event"] in WRITES
            for commitment in _commitments(row.seq, row.fields)
        ]
        for batch in batches(commitments, REVISIONS_A_QUERY):
            self._compare(batch)

    def finish(self) -> None:
        if self._unaccounted:
            raise self._name_the_unrecorded()
        notes = Note.objects.filter(space__organization_id=self._log_id)
        try:
            note_state.require_newest_revisions(notes)
            note_state.require_recorded_trash(notes, self._log_id)
            note_state.require_whole_passages(notes)
        except GARBLED as error:
            close_cursors(error)
            raise Fault("A note was changed: one of its columns cannot be read.") from None

    def _compare(self, commitments: Sequence[Commitment]) -> None:
        try:
            stored = _load(commitments)
        except GARBLED as error:
            close_cursors(error)
            if len(commitments) == 1:
                raise _fault(commitments[0], "was changed in the database") from None
            for commitment in commitments:
                self._compare([commitment])
            return

        if any((each.note_id, each.number) not in stored for each in commitments):
            # An erasure may have removed it a moment ago.
            self._erasures.catch_up()
        for each in commitments:
            if (erased_in := self._erasures.after(each)) is None:
                _require_match(each, stored.get((each.note_id, each.number)))
            if each.seq < self._size and (erased_in is None or erased_in >= self._size):
                self._unaccounted -= 1

    def _name_the_unrecorded(self) -> Fault:
        """This holds every revision's number in memory, but runs only once the count is wrong."""
        present = set(self._revisions.values_list("note_id", "number"))
        self._erasures.catch_up()
        rows = Entry.objects.filter(log_id=self._log_id, event__in=WRITES)
        for entry in rows.iterator(chunk_size=100):
            present -= {
                (each.note_id, each.number)
                for each in _commitments(entry.seq, entry.content)
                if self._erasures.after(each) is None
            }
        if not present:
            return Fault("The database does not hold as many revisions as the chain records.")
        note_id, number = min(present)
        return Fault(
            f"Revision {number} of the note {note_id} was put into the database: "
            "no row records it, or it was erased."
        )


def _commitments(seq: int, fields: dict[str, Any]) -> list[Commitment]:
    try:
        return [
            Commitment(
                seq,
                UUID(each["note_id"]),
                int(each["revision"]),
                UUID(each["space_id"]),
                each["digest"],
            )
            for each in fields["data"]["revisions"]
        ]
    except (LookupError, OverflowError, *GARBLED):
        raise Fault.in_row(seq, "does not list the revisions that it wrote") from None


def _load(commitments: Iterable[Commitment]) -> dict[tuple[UUID, int], Stored]:
    notes_by_number = defaultdict(list)
    for each in commitments:
        notes_by_number[each.number].append(each.note_id)
    wanted = [Q(number=number, note_id__in=ids) for number, ids in notes_by_number.items()]
    revisions = Revision.objects.filter(Q(*wanted, _connector=Q.OR))
    # A body can be 1 MiB, so only a few are held at once.
    return {
        (revision.note_id, revision.number): Stored(revision.digest(), revision.space_id)
        for revision in revisions.annotate(space_id=F("note__space_id")).iterator(chunk_size=50)
    }


def _require_match(commitment: Commitment, stored: Stored | None) -> None:
    if stored is None:
        raise _fault(commitment, "was deleted from the database without an erasure")
    if stored.digest != commitment.digest:
        raise _fault(commitment, "was changed in the database")
    if stored.space_id != commitment.space_id:
        raise _fault(commitment, "was moved to another space in the database")


def _fault(commitment: Commitment, what_happened: str) -> Fault:
    return Fault.in_row(
        commitment.seq,
        f"records revision {commitment.number} of the note {commitment.note_id}, "
        f"which {what_happened}",
    )
