"""What every route of the management API shares: its key, its limits and its errors."""

import logging
from typing import Any, ClassVar, NoReturn, TypeVar

from django.core.exceptions import TooManyFieldsSent
from django.db import Error as DatabaseError
from django.db.models import Model, QuerySet
from rest_framework.authentication import BaseAuthentication
from rest_framework.parsers import JSONParser
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from heartwood.actor import Actor
from heartwood.errors import (
    Forbidden,
    Invalid,
    NotFound,
    Refusal,
    TooLarge,
    Unavailable,
    WrongMethod,
)
from heartwood.logs import describe
from heartwood.models import Organization
from heartwood.server.body import SMALL_BYTES
from memory.accounts.admin_keys import KeyHolder, authenticate_admin_key
from memory.api.admin.fields import RouteArguments
from memory.api.admin.paging import PageQuery, Pages
from memory.api.admin.schema import RouteSchema
from memory.api.views import AlwaysJson, parse_json
from memory.text.bodies import unstorable
from memory.tools.throttle import count_call

logger = logging.getLogger(__name__)

Stored = TypeVar("Stored", bound=Model)


class BearerKey(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, KeyHolder]:
        return None, authenticate_admin_key(request.META.get("HTTP_AUTHORIZATION", ""))


class AdminViewSet(GenericViewSet[Any]):
    authentication_classes = [BearerKey]
    permission_classes = []
    parser_classes = [JSONParser]
    content_negotiation_class = AlwaysJson
    pagination_class = Pages
    http_method_names = ["get", "head", "post", "put", "patch", "delete"]
    schema = RouteSchema()

    # What `list` takes in its address, and then what it was given. No other action takes anything.
    query_class: ClassVar[type[RouteArguments]] = PageQuery
    query: dict[str, Any]
    listed_by = "created_at"

    @property
    def holder(self) -> KeyHolder:
        assert isinstance(self.request.auth, KeyHolder)
        return self.request.auth

    @property
    def actor(self) -> Actor:
        return self.holder.actor

    @property
    def organization(self) -> Organization:
        return self.holder.membership.organization

    @property
    def default_response_headers(self) -> dict[str, str]:
        return super().default_response_headers | {"Cache-Control": "no-store"}

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        count_call(self.actor)
        if request.method not in self.allowed_methods:
            self.http_method_not_allowed(request)
        if self.holder.key.is_read_only and request.method not in SAFE_METHODS:
            raise Forbidden("This key is read-only, so it can only GET.")
        if problem := unstorable(request.path):
            raise Invalid(f"The address will not do. {problem}")
        if self.action == "list":
            self.query = self.query_class().parse(request.query_params.dict())
        elif request.META.get("QUERY_STRING"):
            # Ignoring it would delete "a" when asked for "a?b", or in spite of "?dry_run=1".
            raise Invalid("This route takes no query. Write a ? that is part of a name as %3F.")

    def parse_body(self, arguments: type[RouteArguments]) -> dict[str, Any]:
        """The body is JSON whatever its Content-Type says, so that a plain `curl -d` works."""
        stream = self.request.stream
        body = stream.read(SMALL_BYTES + 1) if stream else b""
        if len(body) > SMALL_BYTES:
            raise TooLarge(f"A request to this API may hold at most {SMALL_BYTES >> 10} KiB.")
        return arguments().parse(parse_json(body))

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> NoReturn:
        raise WrongMethod(f"This route takes {', '.join(self.allowed_methods)}.")

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, DatabaseError):
            logger.error("The database failed during a call: %s", describe(exc.__cause__ or exc))
            exc = Unavailable("The database is not available. Try again shortly.")
        elif isinstance(exc, TooManyFieldsSent):
            exc = Invalid("The address has too many parameters.")
        if not isinstance(exc, Refusal):
            return super().handle_exception(exc)
        return Response(exc.as_json(), status=exc.status, headers=exc.headers())


def one(rows: QuerySet[Stored], what: str) -> Stored:
    """Another organization's row and one that does not exist look the same."""
    if (row := rows.first()) is None:
        raise NotFound(f"There is no such {what}.")
    return row
