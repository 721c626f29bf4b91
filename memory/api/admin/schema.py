"""The management API's OpenAPI document. The tools have their own, so no agent is offered these."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema

from memory.api.schema import Error

PREFIX = "/api/v1/admin"
ERRORS = {
    400: "An argument is wrong.",
    401: "The admin key is missing, unknown, revoked or expired.",
    403: "The key may not do this.",
    404: "The organization has no such thing.",
    409: "The call conflicts with what is stored.",
    413: "The request is too large.",
    429: "The key has made too many calls. See Retry-After.",
    503: "The database is not available.",
}


class RouteSchema(AutoSchema):
    def __get__(self, view: Any, owner: Any) -> Any:
        """One for each view, like DRF's default, as two threads may write a document at once."""
        schema = self.instance_schemas.get(view) if view else None
        if schema is None:
            schema = type(self)()
            schema.view = view
        return schema

    def get_override_parameters(self) -> list[Any]:
        view: Any = self.view
        return [view.query_class] if view.action == "list" else []

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **kwargs):
            error = {"application/json": {"schema": self.resolve_serializer(Error, "response").ref}}
            for status, meaning in ERRORS.items():
                operation["responses"][str(status)] = {"content": error, "description": meaning}
        return operation


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "memory.api.admin.base.BearerKey"
    name = "admin_key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class AdminSchemaGenerator(SchemaGenerator):
    """Spectacular's `custom_settings` would change the settings of every thread."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options | {"urlconf": "memory.api.admin.urls"})  # type: ignore[no-untyped-call]

    def get_schema(self, request: Any = None, public: bool = False) -> Any:
        schema = super().get_schema(request, public)  # type: ignore[no-untyped-call]
        schema["info"] |= {
            "title": "Heartwood management",
            "description": "Members, spaces, tokens, apps, erasure and the chain, for admin keys.",
        }
        schema["paths"] = {PREFIX + path: methods for path, methods in schema["paths"].items()}
        return schema


def without_admin_routes(endpoints: list[Any]) -> list[Any]:
    """Keeps them out of the tools' document."""
    return [endpoint for endpoint in endpoints if not endpoint[0].startswith(f"{PREFIX}/")]
