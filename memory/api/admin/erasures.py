"""Erasure in two calls: a preview, which gives only counts, and its confirmation."""

from typing import Any, get_args

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from heartwood.errors import Invalid
from heartwood.seen import Seen
from memory.api.admin.base import AdminViewSet
from memory.api.admin.fields import RouteArguments
from memory.erasure.erase import Counts, Erased, Preview, erase, preview_erasure
from memory.erasure.targets import Selector
from memory.tools.fields import Text


class Selection(RouteArguments):
    note = Text(required=False, help_text="A note's ID, or several with spaces between them.")
    subject = Text(
        required=False,
        max_length=200,
        help_text="Notes about someone, and queries naming them.",
    )
    space = Text(required=False, max_length=50, help_text="Every note in a project space.")
    user = Text(required=False, max_length=150, help_text="A member's personal space and queries.")


class Confirmation(Selection):
    seen = Text(max_length=200, help_text="From the preview of the same selection.")


class CountsSerializer(serializers.Serializer[Counts]):
    def get_fields(self) -> dict[str, Any]:
        return {name: serializers.IntegerField() for name in Counts.__annotations__}


class PreviewSerializer(serializers.Serializer[Preview]):
    counts = CountsSerializer()
    seen = serializers.CharField(source="state", help_text="Send it back to confirm.")


class ErasedSerializer(serializers.Serializer[Erased]):
    counts = CountsSerializer()
    scrubbed = serializers.BooleanField(
        source="is_scrubbed",
        help_text="False while SQLite's files may still hold the bytes. A server clears them soon.",
    )


class ErasureViewSet(AdminViewSet):
    @extend_schema(operation_id="erasures_preview", request=Selection, responses=PreviewSerializer)
    @action(["post"], detail=False)
    def preview(self, request: Request) -> Response:
        """Count what an erasure would take. Give one selector."""
        selector, value = _selected(self.parse_body(Selection))
        preview = preview_erasure(actor=self.actor, selector=selector, value=value)
        return Response(PreviewSerializer(preview).data)

    @extend_schema(request=Confirmation, responses={200: ErasedSerializer})
    def create(self, request: Request) -> Response:
        """Erase for ever. If the notes changed after the preview, this is a 409 instead."""
        given = self.parse_body(Confirmation)
        selector, value = _selected(given)
        erased = erase(actor=self.actor, selector=selector, value=value, seen=Seen(given["seen"]))
        return Response(ErasedSerializer(erased).data)


def _selected(given: dict[str, Any]) -> tuple[Selector, str]:
    chosen = [name for name in get_args(Selector) if name in given]
    if len(chosen) != 1:
        raise Invalid(f"Give exactly one of: {', '.join(get_args(Selector))}.")
    return chosen[0], given[chosen[0]]
