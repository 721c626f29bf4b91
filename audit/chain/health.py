"""Whether a chain is well. Its pages, Home, System, `/healthz` and the commands all ask here."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from time import monotonic
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from audit.chain.alerts import AlertSource, alerted_log_ids, standing_alerts
from audit.chain.hashed_rows import hashed_row
from audit.chain.store import CheckpointStore
from audit.models import Log
from audit.models.chain import Verification
from audit.proof.checkpoints import Checkpoint
from audit.proof.faults import Fault
from audit.proof.files import read_small_file
from heartwood.health import Finding, State, probe

OVERDUE_AFTER = timedelta(minutes=5)
# Bounds the share of a server that callers of `/healthz`, who need no sign-in, can take.
CHAINS_SCANNED_A_SECOND = 100


@dataclass(frozen=True, kw_only=True)
class ChainHealth:
    """Why signing was last refused and why verification last failed, until each next succeeds."""

    signing_fault: str
    verification_fault: str
    # The row that `verification_fault` is about, if it names one.
    bad_seq: int | None
    # When the oldest row that no checkpoint covers was written.
    unsigned_since: datetime | None

    @property
    def has_failed(self) -> bool:
        return bool(self.signing_fault or self.verification_fault)

    @property
    def is_overdue(self) -> bool:
        """With no signer running, nothing is refused, so no fault would say so."""
        since = self.unsigned_since
        return not self.signing_fault and bool(since and timezone.now() - since > OVERDUE_AFTER)


def health_of(log_id: UUID) -> ChainHealth:
    sizes = dict(Log.objects.filter(id=log_id).values_list("id", "size"))
    return _health(log_id, sizes, Verification.objects.filter(log_id=log_id).in_bulk())


def health_of_all() -> Iterator[ChainHealth]:
    sizes = dict(Log.objects.values_list("id", "size"))
    failed = Verification.objects.exclude(fault="").in_bulk()
    return (_health(log_id, sizes, failed) for log_id in {*sizes, *alerted_log_ids()})


class OverdueScan:
    """It reads every chain's checkpoint, so with many chains its answer is kept for a while."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._found, self._kept_until = False, 0.0

    def finds_any(self) -> bool:
        with self._lock:
            if monotonic() >= self._kept_until:
                chains = list(health_of_all())
                self._found = any(each.is_overdue for each in chains)
                self._kept_until = monotonic() + len(chains) // CHAINS_SCANNED_A_SECOND
            return self._found


_overdue_scan = OverdueScan()


@probe("chain")
def chain_health() -> Finding:
    """Never `DOWN`: taking the servers out of service would not mend a chain."""
    folder = settings.CHECKPOINT_DIR
    nearest = next(path for path in [folder, *folder.parents] if os.access(path, os.F_OK))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        return Finding(State.DEGRADED, "The checkpoint folder cannot be written to.")
    failed = Verification.objects.exclude(fault="").values_list("log_id", flat=True)
    if any(health_of(log_id).has_failed for log_id in {*failed, *alerted_log_ids()}):
        return Finding(State.DEGRADED, "An audit chain failed its checks. Run verify_chain.")
    if _overdue_scan.finds_any():
        return Finding(State.DEGRADED, "A checkpoint is overdue. Are a worker and beat running?")
    return Finding(State.OK)


def _health(
    log_id: UUID, sizes: Mapping[UUID, int], verifications: Mapping[UUID, Verification]
) -> ChainHealth:
    # A failure is kept both in the folder and in the database, so losing one does not hide it.
    alerts, last = standing_alerts(log_id), verifications.get(log_id) or Verification()
    fault = alerts.get(AlertSource.VERIFICATION) or last.fault
    return ChainHealth(
        signing_fault=alerts.get(AlertSource.SIGNING, ""),
        verification_fault=fault,
        bad_seq=last.bad_seq if fault == last.fault else None,
        unsigned_since=_unsigned_since(log_id, sizes.get(log_id, 0)),
    )


def _unsigned_since(log_id: UUID, size: int) -> datetime | None:
    """The signature is left to the signer, which checks it each minute and raises an alert."""
    signed = 0
    with suppress(Fault, OSError):
        if path := CheckpointStore(log_id).newest_path():
            signed = Checkpoint.unverified(read_small_file(path)).size
    first = hashed_row(log_id, signed) if size != signed else None
    return first.time if first else None
