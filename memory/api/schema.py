"""What the OpenAPI schema cannot learn from the tools' serializers."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers

from memory.tools.results import strings

ERRORS = {
    400: "An argument is wrong.",
    401: "The token is missing, unknown, revoked or expired.",
    403: "The token may not do this.",
    404: "The note or space does not exist, or may not be read.",
    409: "The call conflicts with what is stored.",
    413: "The note or the request is too large.",
    429: "The token has made too many calls. See Retry-After.",
    503: "The database is not available.",
}


class Problem(serializers.Serializer[Any]):
    code = serializers.CharField()
    message = serializers.CharField(help_text="How to correct the call.")

    def get_fields(self) -> dict[str, Any]:
        # Declared here, because a serializer has an attribute of this name.
        by_argument = serializers.DictField(child=strings(), help_text="Problems by argument.")
        return super().get_fields() | {"fields": by_argument}


class Error(serializers.Serializer[Any]):
    error = Problem()


def error_responses() -> dict[int, OpenApiResponse]:
    return {status: OpenApiResponse(Error, meaning) for status, meaning in ERRORS.items()}


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "memory.api.views.BearerToken"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
