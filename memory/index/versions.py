"""A space's change counter, which is also the lock that puts its writes in order."""

from uuid import UUID

from django.db.models import F

from heartwood import background
from memory.models import Space


def advance(space_id: UUID, steps: int = 1) -> int:
    """Lock the space until the commit, and return its new version, or 0 if it is gone.

    Take spaces in the order of their IDs, and before the chain's head, or writers may deadlock.
    """
    space = Space.objects.filter(id=space_id)
    if not space.update(version=F("version") + steps):
        return 0
    background.wake("memory.recheck_blind_spots")
    background.wake("memory.run_recall_checks")
    return space.values_list("version", flat=True).get()
