"""What a tool is, and the one path that a call takes, whichever front it came through."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from inspect import cleandoc
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection
from rest_framework.serializers import Serializer

from heartwood.errors import Forbidden, Invalid, Unavailable
from heartwood.logs import describe
from memory.access import Access
from memory.authentication import END_USER_HEADER
from memory.models import Scope
from memory.notes.oversight import MustWait
from memory.tools.arguments import Arguments
from memory.tools.pending import pending_reply
from memory.tools.throttle import count_call

logger = logging.getLogger(__name__)

Function = Callable[[Access, dict[str, Any]], object]


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    scope: Scope
    destructive: bool
    needs_end_user: bool
    arguments: type[Arguments]
    result: type[Serializer[Any]]
    function: Function

    def call(self, access: Access, arguments: object) -> dict[str, Any]:
        """Return the result as JSON values, or raise a `Refusal`."""
        count_call(access.actor)
        if self.needs_end_user and access.app_id and not access.actor.end_user_id:
            raise Invalid(f"This is an app's token, so the app must send {END_USER_HEADER}.")
        if self.scope is Scope.WRITE and access.scope is Scope.READ:
            raise Forbidden(f"This token may only read, and {self.name} writes.")
        parsed = self._parser.parse(arguments)
        with database_faults_as_unavailable():
            try:
                reply = self.function(access, parsed)
            except MustWait as held:
                reply = pending_reply(access, held)
            result: dict[str, Any] = self._presenter.to_representation(reply)
        return result

    # One serializer serves every call, because building its fields costs more than using them.
    @cached_property
    def _parser(self) -> Arguments:
        return self.arguments()

    @cached_property
    def _presenter(self) -> Serializer[Any]:
        return self.result()


def tool(
    *,
    scope: Scope,
    arguments: type[Arguments],
    result: type[Serializer[Any]],
    destructive: bool = False,
    needs_end_user: bool = True,
) -> Callable[[Function], Tool]:
    """Define a tool. The function gives its name, and its docstring is what a model reads."""

    def define(function: Function) -> Tool:
        return Tool(
            name=function.__name__,
            description=cleandoc(function.__doc__ or ""),
            scope=scope,
            destructive=destructive,
            needs_end_user=needs_end_user,
            arguments=arguments,
            result=result,
            function=function,
        )

    return define


@contextmanager
def database_faults_as_unavailable() -> Iterator[None]:
    try:
        yield
    # Django does not wrap the driver's error when it closes a cursor that it was streaming from.
    except (DatabaseError, connection.Database.Error) as error:  # type: ignore[attr-defined]
        logger.error("The database failed during a call: %s", describe(error.__cause__ or error))
        raise Unavailable(
            "The database is not available. Try again shortly. "
            "Repeat a write with the same idempotency_key, so that it is stored once."
        ) from error
