"""What follows a committed write. None of it can fail the write."""

import logging
from uuid import UUID

from memory.index.embedding import BATCH, embed_notes, pending
from memory.index.model import current_model
from memory.models import Revision
from memory.tasks.embedding import embed_pending
from memory.text.passages import PARAGRAPH_CHARS

logger = logging.getLogger(__name__)

# Past this a client would give up, and might write the note again.
INLINE_SECONDS = 20


def embed_now(note_id: UUID) -> None:
    """Call this outside any transaction, because the model takes its time."""
    try:
        model = current_model()
        if model and not embed_notes([note_id], model, seconds=INLINE_SECONDS):
            embed_later()
    except Exception:
        logger.exception("A note was stored but not embedded. It is left to the background task.")
        embed_later()


def is_still_embedding(revision: Revision) -> bool:
    """Whether a note was too long for `embed_now` to finish."""
    is_long = len(revision.body) > BATCH * PARAGRAPH_CHARS
    return is_long and pending(current_model()).filter(note__current=revision).exists()


def embed_later() -> None:
    embed_pending.wake()
