"""Erasure in two calls: a preview, which gives only counts, and its confirmation."""

from typing import Any, get_args

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from heartwood.seen import Seen
from memory.accounts.apps import find_app
from memory.accounts.directory import look_up_end_user
from memory.api.admin.base import AdminViewSet
from memory.api.admin.fields import RouteArguments
from memory.erasure.end_users import erase_end_user, preview_end_user
from memory.erasure.erase import Counts, Erased, Preview, erase, preview_erasure
from memory.erasure.targets import Selector
from memory.models import MAX_END_USER_ID_CHARS, EndUser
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
    app = Text(required=False, max_length=50, help_text="The app of end_user.")
    end_user = Text(
        required=False,
        max_length=MAX_END_USER_ID_CHARS,
        trim_whitespace=False,
        help_text="All that is kept of one end user, by the app's ID for them.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        given = attrs.keys() - {"seen"}
        if given not in [{"app", "end_user"}, *({name} for name in get_args(Selector))]:
            raise serializers.ValidationError(
                f"Give one of {', '.join(get_args(Selector))}, or else app and end_user."
            )
        return attrs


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
        given = self.parse_body(Selection)
        if "end_user" in given:
            preview = preview_end_user(actor=self.actor, end_user=self._end_user(given))
        else:
            preview = preview_erasure(actor=self.actor, **_notes_selected(given))
        return Response(PreviewSerializer(preview).data)

    @extend_schema(request=Confirmation, responses={200: ErasedSerializer})
    def create(self, request: Request) -> Response:
        """Erase for ever. If the notes changed after the preview, this is a 409 instead."""
        given = self.parse_body(Confirmation)
        seen = Seen(given["seen"])
        if "end_user" in given:
            erased = erase_end_user(actor=self.actor, end_user=self._end_user(given), seen=seen)
        else:
            erased = erase(actor=self.actor, **_notes_selected(given), seen=seen)
        return Response(ErasedSerializer(erased).data)

    def _end_user(self, given: dict[str, Any]) -> EndUser:
        app = find_app(self.organization.id, given["app"])
        return look_up_end_user(actor=self.actor, app=app, name=given["end_user"])


def _notes_selected(given: dict[str, Any]) -> dict[str, Any]:
    selector = next(name for name in get_args(Selector) if name in given)
    return {"selector": selector, "value": given[selector]}
