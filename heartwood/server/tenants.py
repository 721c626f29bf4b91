"""Whose a request is, as far as sharing the server goes. Rights are looked up later, afresh."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error as DatabaseError
from starlette.requests import HTTPConnection
from starlette.types import Scope

from heartwood.models import Membership
from heartwood.server.middleware import PROBES
from heartwood.server.pool import run_in_pool

CREDENTIALS_KEPT = 10_000


@dataclass(frozen=True)
class Tenant:
    """An organization with its agents and people, or else whoever is at one address."""

    key: Hashable
    is_stranger: bool = False


class Tenants:
    def __init__(self, organization_of: Callable[[str], UUID | None]) -> None:
        """`organization_of` takes an Authorization header."""
        self._organization_of = organization_of
        self._known: dict[bytes, Tenant] = {}

    async def of(self, scope: Scope) -> Tenant:
        if scope["path"] in PROBES:
            return Tenant(scope["path"], is_stranger=True)
        request = HTTPConnection(scope)
        address = request.client and request.client.host
        authorization = request.headers.get("authorization", "")
        session_key = request.cookies.get(settings.SESSION_COOKIE_NAME, "")
        digest = hashlib.sha256(f"{authorization}\n{session_key}".encode()).digest()
        if digest not in self._known and (authorization or session_key):
            try:
                key = await run_in_pool(self._look_up, authorization, session_key)
            except DatabaseError:
                return Tenant(address)  # The view will say that the database is down.
            if key:
                if len(self._known) >= CREDENTIALS_KEPT:
                    self._known.clear()
                self._known[digest] = Tenant(key)
        return self._known.get(digest) or Tenant(address, is_stranger=True)

    def _look_up(self, authorization: str, session_key: str) -> Hashable:
        if authorization and (organization_id := self._organization_of(authorization)):
            return organization_id
        if not (session_key.isascii() and session_key.isalnum()):
            return None
        if (user_id := SessionStore(session_key).get(SESSION_KEY)) is None:
            return None
        # Someone in several organizations counts with one of them, and an operator alone.
        memberships = Membership.objects.filter(user_id=user_id)
        return memberships.values_list("organization_id", flat=True).first() or str(user_id)
