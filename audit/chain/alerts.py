"""Standing alerts about a chain, kept as files so that access to the database cannot hide them."""

import logging
import os
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from uuid import UUID

from django.conf import settings

from audit.chain.store import replace_file
from heartwood.health import Finding, State, probe

logger = logging.getLogger(__name__)


class AlertSource(StrEnum):
    """What raised an alert. Only its next success clears it."""

    SIGNING = "signing"
    VERIFICATION = "verification"


def raise_alert(log_id: UUID, source: AlertSource, message: str) -> None:
    # The caller is reporting a fault, which a read-only folder must not hide.
    try:
        if standing_alerts(log_id).get(source) != message:
            replace_file(_path(log_id, source), message)
    except OSError as error:
        logger.error("Cannot record an alert about the chain %s: %s", log_id, error.strerror)


def clear_alert(log_id: UUID, source: AlertSource) -> None:
    if (path := _path(log_id, source)).exists():
        path.unlink(missing_ok=True)


def standing_alerts(log_id: UUID) -> dict[AlertSource, str]:
    alerts = {}
    for source in AlertSource:
        with suppress(OSError):
            alerts[source] = _path(log_id, source).read_text(errors="replace")
    return alerts


@probe("chain")
def chain_health() -> Finding:
    """Never `DOWN`: taking the servers out of service would not mend a chain."""
    folder = settings.CHECKPOINT_DIR
    nearest = next(path for path in [folder, *folder.parents] if os.access(path, os.F_OK))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        return Finding(State.DEGRADED, "The checkpoint folder cannot be written to.")
    if any(any((folder / "alerts").glob(f"*.{source}")) for source in AlertSource):
        return Finding(State.DEGRADED, "An audit chain failed its checks. Run verify_chain.")
    return Finding(State.OK)


def _path(log_id: UUID, source: AlertSource) -> Path:
    return settings.CHECKPOINT_DIR / "alerts" / f"{log_id}.{source}"
