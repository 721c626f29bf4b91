"""Whether Redis is there. Reads and writes go on without it, so it is never `DOWN`."""

from django.conf import settings

from heartwood.health import Finding, State, probe

TIMEOUT_SECONDS = 0.5


def broker_answers() -> bool:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    try:
        with redis.Redis.from_url(
            settings.REDIS_URL,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
        ) as client:
            return bool(client.ping())
    except (redis.RedisError, ValueError):
        return False


@probe("broker")
def broker_health() -> Finding:
    if not settings.REDIS_URL or broker_answers():
        return Finding(State.OK)
    return Finding(State.DEGRADED, "Redis does not answer, so background work is waiting.")
