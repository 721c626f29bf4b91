from typing import Any

from django.dispatch import receiver

from heartwood import background
from memory.blindspots.rechecking import recheck_due
from memory.notes.changes import notes_changed


# It never asks for more turns, so the gap bounds its cost however fast notes change.
@background.sweep("memory.recheck_blind_spots", every=10, gap=3)
def recheck_blind_spots() -> None:
    recheck_due()


@receiver(notes_changed)
def _recheck_soon(**kwargs: Any) -> None:
    recheck_blind_spots.wake()
