"""What follows a committed write. None of it can fail the write."""

import logging
from uuid import UUID

from memory.index.embedding import embed_notes
from memory.index.model import current_model
from memory.tasks.embedding import embed_pending

logger = logging.getLogger(__name__)


def embed_now(note_id: UUID) -> None:
    """Call this outside any transaction, because the model takes its time."""
    try:
        if model := current_model():
            embed_notes([note_id], model)
    except Exception:
        logger.exception("A note was stored but not embedded. It is left to the background task.")
        embed_later()


def embed_later() -> None:
    embed_pending.wake()
