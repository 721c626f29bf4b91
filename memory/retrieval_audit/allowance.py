"""Holds one kind of background work to a share of a core, in each process that does it."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from audit.models.retrieval import Capture
from heartwood import background

Job = TypeVar("Job")
# While calls stream in, time costs this much more, so the work falls behind and they do not.
BUSY_PRICE = 20
BUSY_FROM_CAPTURES = 3


class Allowance:
    """After a quiet spell, up to `saved_seconds` may be spent at once."""

    def __init__(self, *, share: float, saved_seconds: float = 3.0) -> None:
        self._share = share
        self._most = self._seconds = saved_seconds
        self._counted_at = time.monotonic()

    def ration(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """The jobs that there is time for. What the caller spends on each is taken off."""
        waiting = iter(jobs)
        while self._is_left() and not background.stopping():
            started = time.thread_time()
            if (job := next(waiting, None)) is None:
                return
            price = BUSY_PRICE if _is_busy() else 1
            try:
                yield job
            finally:  # Also for the last job of a caller that stops early.
                self._seconds -= (time.thread_time() - started) * price

    def _is_left(self) -> bool:
        now = time.monotonic()
        earned, self._counted_at = self._share * (now - self._counted_at), now
        self._seconds = min(self._seconds + earned, self._most)
        return self._seconds > 0


def _is_busy() -> bool:
    return Capture.objects.all()[BUSY_FROM_CAPTURES - 1 :].exists()
