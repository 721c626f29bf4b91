"""Refusals, which the API, MCP, the console and the commands each show in their own way."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self


class Refusal(Exception):
    """Something was not done. The message says why, and how to correct the request."""

    status: ClassVar[int]
    code: ClassVar[str]

    def __init__(self, message: str, *, fields: Mapping[str, list[str]] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.fields = dict(fields or {})

    @classmethod
    def about(cls, field: str, problem: str) -> Self:
        return cls(f"{field}: {problem}", fields={field: [problem]})

    def as_json(self) -> dict[str, Any]:
        return {"error": {"code": self.code, "message": self.message, "fields": self.fields}}

    def headers(self) -> dict[str, str]:
        return {}


class Invalid(Refusal):
    status, code = 400, "invalid"


class Unauthenticated(Refusal):
    status, code = 401, "unauthenticated"

    def headers(self) -> dict[str, str]:
        return {"WWW-Authenticate": "Bearer"}


class Forbidden(Refusal):
    status, code = 403, "forbidden"


class NotFound(Refusal):
    """Also raised for what exists but may not be read, in the very same words."""

    status, code = 404, "not_found"


class WrongMethod(Refusal):
    status, code = 405, "wrong_method"


class Conflict(Refusal):
    status, code = 409, "conflict"


class Stale(Conflict):
    """What the person was shown has changed since, so they must look again."""


class TooLarge(Refusal):
    status, code = 413, "too_large"


class RateLimited(Refusal):
    status, code = 429, "rate_limited"

    def __init__(self, message: str, *, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after

    def headers(self) -> dict[str, str]:
        return {"Retry-After": str(self.retry_after)}


class Unavailable(Refusal):
    status, code = 503, "unavailable"
