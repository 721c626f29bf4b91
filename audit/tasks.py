import logging

from audit.chain import signing, verification_runs
from audit.retrieval.removal import expire_some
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


@background.sweep("audit.expire_lines", every=600)
def expire_lines() -> object:
    return background.MORE if expire_some() else None


@background.sweep("audit.run_verifications", every=30)
def run_verifications() -> None:
    verification_runs.run_requested()
