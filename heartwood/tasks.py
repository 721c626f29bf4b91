from django.contrib.sessions.backends.db import SessionStore

from heartwood.background import sweep


@sweep("heartwood.clear_expired_sessions", every=6 * 3600)
def clear_expired_sessions() -> None:
    """Django leaves this to a cron job, which an operator would have to know about."""
    SessionStore.clear_expired()
