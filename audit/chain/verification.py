"""Checks a whole chain against its checkpoint, and against what its rows commit to."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar
from uuid import UUID

from django.db import DatabaseError, transaction
from django.utils import timezone

from audit.chain import signing, tree
from audit.chain.alerts import AlertSource, clear_alert, raise_alert
from audit.chain.store import CheckpointStore
from audit.chain.stream import read_head, read_rows, skip_rows
from audit.chain.undecodable import with_bad_text_as_fault
from audit.models.chain import Log, Verification
from audit.proof.checkpoints import Checkpoint
from audit.proof.faults import Fault
from audit.proof.walk import GAP_EVENT, Row, Walk
from heartwood.errors import Refusal

logger = logging.getLogger(__name__)


class ContentCheck(Protocol):
    """Compares an app's tables with the rows that commit to them. Its methods raise `Fault`.

    One is made for each verification, before the chain's head is read. Apps declare theirs
    with `content_check`.
    """

    def __init__(self, log_id: UUID) -> None: ...

    def check(self, rows: Sequence[Row]) -> None: ...

    def finish(self) -> None: ...


Check = TypeVar("Check", bound=ContentCheck)
Progress = Callable[[int, int], None]

_content_checks: list[type[ContentCheck]] = []


def content_check(check: type[Check]) -> type[Check]:
    _content_checks.append(check)
    return check


@dataclass
class ChainReport:
    """`gaps` holds the rows in which an operator accepted that earlier rows were lost."""

    rows: int = 0
    signed_rows: int = 0
    gaps: list[int] = field(default_factory=list)
    fault: Fault | None = None

    @property
    def unsigned_rows(self) -> int:
        return max(self.rows - self.signed_rows, 0)

    def as_finished_columns(self) -> dict[str, object]:
        counts = {"rows": self.rows, "unsigned_rows": self.unsigned_rows}
        return {"finished_at": timezone.now(), **counts}


def verify_chain(log_id: UUID, *, progress: Progress = lambda checked, rows: None) -> ChainReport:
    """Read every row once, while writers carry on. A fault raises an alert; a pass clears it."""
    report = ChainReport()
    try:
        with_bad_text_as_fault(lambda: _verify(log_id, report, progress))
    except Fault as fault:
        report.fault = fault
    except Refusal as refusal:
        report.fault = Fault(refusal.message)
    except OSError as error:
        report.fault = Fault(f"The key or checkpoints cannot be used: {error.strerror}.")
    keep_outcome(log_id, report)
    return report


def keep_outcome(log_id: UUID, report: ChainReport) -> None:
    """Whoever verified, and wherever, `health` and the console then give this outcome."""
    if fault := report.fault:
        raise_alert(log_id, AlertSource.VERIFICATION, fault.message)
    else:
        clear_alert(log_id, AlertSource.VERIFICATION)
    kept = Verification.objects.filter(log_id=log_id)
    try:
        with transaction.atomic():
            if fault and Log.objects.filter(id=log_id).exists():
                kept.get_or_create(log_id=log_id, defaults={"finished_at": timezone.now()})
            kept.update(fault=fault.message if fault else "", bad_seq=fault.seq if fault else None)
            # One that is under way is finished by its own runner.
            kept.exclude(finished_at=None).update(**report.as_finished_columns())
    except DatabaseError:
        # A replica or a full disk can be verified too.
        logger.warning("The database did not keep the outcome of verifying the chain %s.", log_id)


def _verify(log_id: UUID, report: ChainReport, progress: Progress) -> None:
    signing.require_organization(log_id)
    checkpoint = signing.last_checkpoint(log_id)
    checks = [make(log_id) for make in _content_checks if signing.slug_of(log_id)]
    head = read_head(log_id)
    report.rows = head.size
    report.signed_rows = checkpoint.size if checkpoint else 0

    walk = Walk(log_id)

    def visit(rows: list[Row]) -> None:
        for each in checks:
            each.check(rows)
        report.gaps += [row.seq for row in rows if row.fields["event"] == GAP_EVENT]
        progress(walk.size, head.size)

    tree_agrees = True
    if checkpoint:
        for rows in read_rows(walk, until=checkpoint.size):
            visit(rows)
            tree_agrees = tree_agrees and tree.agrees_with(log_id, rows)
        if walk.tree.root() != checkpoint.root:
            raise _locate_rewrite(checkpoint)
    for rows in read_rows(walk, until=head.size):
        visit(rows)

    if checkpoint:
        signing.require_no_truncation(head, checkpoint)
    head.check_against(walk)
    for each in checks:
        each.finish()
    if not tree_agrees:
        raise tree.DamagedTree


def agreement(log_id: UUID, *, rows: int) -> tuple[int, Checkpoint | None]:
    """How many rows the history still vouches for, and its first checkpoint that goes further."""
    walk, agreed = Walk(log_id), 0
    for earlier in CheckpointStore(log_id).history(signing.signing_key().verifier):
        if earlier.size > rows:
            return agreed, earlier
        if earlier.size > walk.size:
            skip_rows(walk, until=earlier.size)
            if walk.tree.root() != earlier.root:
                return agreed, earlier
            agreed = earlier.size
    return agreed, None


def _locate_rewrite(newest: Checkpoint) -> Fault:
    first, contradicted = agreement(newest.log_id, rows=newest.size)
    last = (contradicted or newest).size - 1
    where = f"at row {first}" if first == last else f"at one of the rows {first} to {last}"
    return Fault(
        f"The rows are not those that were signed: the chain was rewritten, starting {where}.",
        seq=first,
    )
