import logging

from audit import signing
from heartwood import background
from heartwood.errors import Refusal

logger = logging.getLogger(__name__)


@background.sweep("audit.sign_checkpoints", every=60)
def sign_checkpoints() -> None:
    """A chain without new rows gets no new checkpoint, but is still checked for a cut."""
    for log_id in signing.all_log_ids():
        if background.stopping():
            return
        try:
            signing.sign_checkpoint(log_id)
        except (Refusal, OSError) as error:
            logger.error("The chain %s is not being signed: %s", log_id, error)
