"""Background work. Waiting messages hold these names, so they never change."""

import time
from collections.abc import Iterable

from django.utils import timezone

from heartwood import background
from memory.erasure.end_users import expire_end_users
from memory.erasure.reviews import delete_expired_reviews
from memory.erasure.sqlite_scrub import scrub
from memory.index.backlog import embed_backlog
from memory.index.embedder import current_embedder
from memory.index.reader import current_reader
from memory.index.upgrading import upgrade_passages
from memory.index.vectors import EMBEDDING_THREADS
from memory.inspector.checks import run_stale_checks
from memory.models import Upload
from memory.oauth.expiry import expire
from memory.recall.explanations import delete_expired
from memory.retrieval_audit.allowance import Allowance
from memory.retrieval_audit.filing import file_batch
from memory.retrieval_audit.reviews import review_due
from memory.retrieval_audit.spot_checks import recheck_due
from memory.tracing.indexing import index_all

TURN_SECONDS = 10
# An organization whose checks go stale during a turn joins only the next, so these are short.
CHECKS_TURN_SECONDS = 2
CHECKS_ALLOWANCE = Allowance(share=0.25)
DELIVERIES_ALLOWANCE = Allowance(share=0.1)


def _for_a_turn(steps: Iterable[object], *, seconds: float) -> object:
    deadline = time.monotonic() + seconds
    for _ in steps:
        if background.stopping() or time.monotonic() > deadline:
            return background.MORE
    return None


@background.sweep("memory.embed_pending", every=15, gap=0.01, at_once=EMBEDDING_THREADS)
def embed_pending() -> object:
    embedder = current_embedder(retry=True)
    return _for_a_turn(embed_backlog(embedder) if embedder else (), seconds=TURN_SECONDS)


@background.sweep("memory.upgrade_passages", every=60, gap=0.1)
def upgrade_old_passages() -> object:
    embedder = current_embedder(retry=True)
    return _for_a_turn(upgrade_passages(embedder) if embedder else (), seconds=TURN_SECONDS)


# The gap lets a busy server file many captures in each transaction.
@background.sweep("memory.file_captures", every=10, gap=0.5)
def file_waiting_captures() -> object:
    return background.MORE if file_batch() else None


# These four keep to an allowance of CPU time, however fast calls come or notes change.
@background.sweep("memory.review_lines", every=5, gap=0.5)
def review_lines() -> None:
    current_reader(retry=True)
    review_due()


@background.sweep("memory.recheck_blind_spots", every=10, gap=3)
def recheck_blind_spots() -> None:
    recheck_due()


@background.sweep("memory.run_recall_checks", every=15, gap=3)
def run_recall_checks() -> object:
    return _for_a_turn(CHECKS_ALLOWANCE.ration(run_stale_checks()), seconds=CHECKS_TURN_SECONDS)


@background.sweep("memory.index_deliveries", every=30, gap=3)
def index_deliveries() -> object:
    return _for_a_turn(DELIVERIES_ALLOWANCE.ration(index_all()), seconds=TURN_SECONDS)


@background.sweep("memory.expire_explanations", every=600)
def expire_explanations() -> object:
    return background.MORE if delete_expired() else None


@background.sweep("memory.expire_mention_reviews", every=600)
def expire_mention_reviews() -> None:
    delete_expired_reviews()


@background.sweep("memory.expire_end_users", every=3600)
def expire_idle_end_users() -> object:
    return background.MORE if expire_end_users() else None


@background.sweep("memory.expire_uploads", every=300)
def expire_uploads() -> None:
    Upload.objects.filter(created_at__lte=timezone.now() - Upload.LIFETIME).delete()


@background.sweep("memory.expire_oauth", every=300)
def expire_oauth() -> None:
    expire()


@background.sweep("memory.scrub_erased_bytes", every=30)
def scrub_erased_bytes() -> None:
    """Finishes the erasures whose own process crashed, found the database busy, or waited."""
    scrub(may_wait=True)
