"""Limits how many clients one network may introduce. Each server process counts for itself."""

from typing import Any

from rest_framework.throttling import SimpleRateThrottle


class NewClients(SimpleRateThrottle):
    rate = "60/hour"

    def admits(self, network: str) -> bool:
        self._network = network
        unused: Any = None
        return self.allow_request(unused, unused)

    def get_cache_key(self, request: object, view: object) -> str:
        return f"oauth-clients-{self._network}"
