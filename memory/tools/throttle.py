"""The per-token rate limit. Each server process counts for itself, so it needs no Redis."""

import math
import threading
import time
from collections import Counter
from uuid import UUID

from django.conf import settings

from heartwood.actor import Actor
from heartwood.errors import RateLimited

WINDOW_SECONDS = 60


class _Window:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.ends_at = 0.0
        self.calls: Counter[tuple[UUID | None, UUID | None]] = Counter()


_window = _Window()


def count_call(actor: Actor) -> None:
    """An app's end users are counted apart, so that a busy one does not shut out the rest."""
    now, caller = time.monotonic(), (actor.token_id or actor.admin_key_id, actor.end_user_id)
    with _window.lock:
        if now >= _window.ends_at:
            _window.ends_at = now + WINDOW_SECONDS
            _window.calls.clear()
        _window.calls[caller] += 1
        if _window.calls[caller] <= settings.CALLS_PER_MINUTE:
            return
        wait = math.ceil(_window.ends_at - now)
    credential = "key" if actor.admin_key_id else "token"
    raise RateLimited(
        f"This {credential} may make {settings.CALLS_PER_MINUTE} calls a minute. Wait {wait} s.",
        retry_after=wait,
    )
