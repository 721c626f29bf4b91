"""Standing alerts about a chain, kept as files so that access to the database cannot hide them.

To learn whether a chain is well, ask `health`, which reads these.
"""

import logging
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from uuid import UUID

from django.conf import settings

from audit.chain.store import replace_file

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


def alerted_log_ids() -> set[UUID]:
    found = set()
    for path in (settings.CHECKPOINT_DIR / "alerts").glob("*.*"):
        with suppress(ValueError):
            found.add(UUID(path.stem))
    return found


def _path(log_id: UUID, source: AlertSource) -> Path:
    return settings.CHECKPOINT_DIR / "alerts" / f"{log_id}.{source}"
