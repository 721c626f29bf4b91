"""Whether anything is there to make a call. A server cannot see its workers' keys, so they say."""

import threading
import time
from contextlib import suppress

import redis
from django.conf import settings

from heartwood import broker
from judge.calls import client
from judge.policies import configured_destination

ANNOUNCE_SECONDS = 5


def keep_announcing() -> None:
    def announce() -> None:
        while True:
            with suppress(redis.RedisError), broker.client() as store:
                store.set(_ready_key(), 1, ex=3 * ANNOUNCE_SECONDS)
            time.sleep(ANNOUNCE_SECONDS)

    if client.has_key():
        threading.Thread(target=announce, name="judge-announcer", daemon=True).start()


def problem() -> str | None:
    """Why no call can be made, in words for an admin or an operator."""
    if not settings.REDIS_URL:
        return None if client.has_key() else "No worker has a key: TYPESAFE_API_KEY is not set."
    try:
        with broker.client() as store:
            if store.exists(_ready_key()):
                return None
    except redis.RedisError:
        return "The broker does not answer, so no worker can be reached."
    return (
        "No worker has a key: none is on the judge queue with TYPESAFE_API_KEY set "
        "and the same TYPESAFE_BASE_URL as the server."
    )


def _ready_key() -> str:
    return f"heartwood:judge:ready:{configured_destination()}"
