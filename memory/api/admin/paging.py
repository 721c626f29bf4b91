"""Lists page by position, so a page costs the same wherever it is, and deletions shift nothing.

DRF's own cursors fail on one that was altered, and its links need a Host that is on a list.
"""

import re
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import F, QuerySet
from rest_framework import serializers
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from memory.api.admin.fields import RouteArguments

EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
CURSOR = re.compile(r"([0-9]{1,17})-([0-9a-f]{32})")


class LimitQuery(RouteArguments):
    limit = serializers.IntegerField(
        min_value=1, max_value=1000, default=100, help_text="The most results on a page."
    )


class Cursor(serializers.CharField):
    """The time and the ID of the last row that was given, which may be gone by now."""

    def to_internal_value(self, data: Any) -> Any:
        if not (match := CURSOR.fullmatch(data)):
            raise serializers.ValidationError("Follow the address in next, as it was given.")
        return EPOCH + int(match[1]) * MICROSECOND, UUID(match[2])


class PageQuery(LimitQuery):
    cursor = Cursor(required=False, help_text="Set in the address that next gives.")


class Pages(BasePagination):
    """Oldest first, by the view's `listed_by`."""

    def paginate_queryset(
        self, queryset: QuerySet[Any], request: Request, view: Any = None
    ) -> list[Any]:
        limit, queryset = view.query["limit"], queryset.annotate(position=F(view.listed_by))
        if "cursor" in view.query:
            time, pk = view.query["cursor"]
            queryset = queryset.filter(position__gte=time).exclude(position=time, pk__lte=pk)
        rows = list(queryset.order_by("position", "pk")[: limit + 1])
        self._next = None
        if len(rows) > limit:
            last = rows[limit - 1]
            cursor = f"{(last.position - EPOCH) // MICROSECOND}-{last.pk.hex}"
            self._next = link(request, "cursor", cursor)
        return rows[:limit]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self._next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        following = {"type": ["string", "null"], "description": "The next page's address."}
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": following},
        }


def link(request: Request, name: str, value: object) -> str:
    """This request's address with one parameter set, under the name that reached the server."""
    host = request.headers.get("Host")
    origin = f"{request.scheme}://{host}" if host else settings.PUBLIC_URL
    return origin + replace_query_param(request.get_full_path(), name, str(value))
