"""Background work. Waiting messages hold these names, so they never change."""

import time

from heartwood import background
from memory.erasure.sqlite_scrub import scrub
from memory.index.backlog import embed_backlog
from memory.index.embedder import current_embedder
from memory.index.reader import current_reader
from memory.index.vectors import EMBEDDING_THREADS
from memory.inspector.checks import run_stale_checks
from memory.recall.explanations import delete_expired
from memory.retrieval_audit.allowance import Allowance
from memory.retrieval_audit.filing import file_batch
from memory.retrieval_audit.reviews import review_due
from memory.retrieval_audit.spot_checks import recheck_due

TURN_SECONDS = 10
CHECKS_ALLOWANCE = Allowance(share=0.25)


@background.sweep("memory.embed_pending", every=15, gap=0.01, at_once=EMBEDDING_THREADS)
def embed_pending() -> object:
    embedder = current_embedder(retry=True)
    deadline = time.monotonic() + TURN_SECONDS
    for _ in embed_backlog(embedder) if embedder else ():
        if background.stopping() or time.monotonic() > deadline:
            return background.MORE
    return None


# The gap lets a busy server file many captures in each transaction.
@background.sweep("memory.file_captures", every=10, gap=0.5)
def file_waiting_captures() -> object:
    return background.MORE if file_batch() else None


# These three keep to an allowance of CPU time, however fast calls come or notes change.
@background.sweep("memory.review_lines", every=5, gap=0.5)
def review_lines() -> None:
    current_reader(retry=True)
    review_due()


@background.sweep("memory.recheck_blind_spots", every=10, gap=3)
def recheck_blind_spots() -> None:
    recheck_due()


@background.sweep("memory.run_recall_checks", every=15, gap=3)
def run_recall_checks() -> None:
    for _ in CHECKS_ALLOWANCE.ration(run_stale_checks()):
        pass


@background.sweep("memory.expire_explanations", every=600)
def expire_explanations() -> object:
    return background.MORE if delete_expired() else None


@background.sweep("memory.scrub_erased_bytes", every=30)
def scrub_erased_bytes() -> None:
    """Finishes the erasures whose own process crashed, or found the database busy."""
    scrub()
