"""What the OpenAPI schema cannot learn from the tools' serializers."""

from typing import Any

from drf_spectacular.extensions import (
    OpenApiAuthenticationExtension,
    OpenApiSerializerExtension,
    OpenApiSerializerFieldExtension,
)
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers

from memory.tools.arguments import Arguments, Shape
from memory.tools.fields import Expiry, Moment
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


class ShapeSchema(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    target_class = Shape
    match_subclasses = True

    def map_serializer(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        schema: dict[str, Any] = auto_schema._map_serializer(
            self.target, direction, bypass_extensions=True
        )
        # It would be a docstring, often a base class's, and those are for programmers.
        schema.pop("description", None)
        if isinstance(self.target, Arguments):
            return {"properties": {}} | schema | {"additionalProperties": False}
        return schema


class ChoiceSchema(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    """By default each choice would be repeated in the description."""

    target_class = serializers.ChoiceField
    match_subclasses = True

    def map_serializer_field(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        nothing = [None] if self.target.allow_null else []
        return {"type": "string", "enum": [*self.target.choices, *nothing]}


class MomentSchema(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    target_class = Moment
    match_subclasses = True

    def map_serializer_field(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        if isinstance(self.target, Expiry):
            return {"type": "string", "examples": ["2026-03-01T14:30:00Z", "never"]}
        return {"type": "string", "format": "date-time", "examples": ["2026-03-01T14:30:00Z"]}
