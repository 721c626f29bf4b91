import time

from django.dispatch import receiver

from heartwood import background
from memory.inspection.checks import run_checks
from memory.inspection.retention import expire_some
from memory.models.inspection import RecallCheck
from memory.notes.changes import notes_changed

TURN_SECONDS = 10


@background.sweep("memory.run_recall_checks", every=60, gap=3)
def run_recall_checks() -> object:
    deadline = time.monotonic() + TURN_SECONDS
    for _ in run_checks(RecallCheck.objects.all(), only_stale=True):
        if background.stopping() or time.monotonic() > deadline:
            return background.MORE
    return None


@receiver(notes_changed)
def run_checks_soon(**_: object) -> None:
    run_recall_checks.wake()


@background.sweep("memory.expire_explanations", every=600)
def expire_explanations() -> object:
    return background.MORE if expire_some() else None
