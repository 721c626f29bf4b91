"""Apps and their end users. An admin may learn who those are, and erase them, but not read them."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from memory.accounts import apps, end_users
from memory.accounts.directory import look_up_end_user
from memory.api.admin.base import AdminViewSet, one
from memory.api.admin.erasures import ErasedSerializer
from memory.api.admin.fields import RouteArguments
from memory.api.admin.members import member_named
from memory.erasure.end_users import erase_end_user
from memory.models import App, EndUser
from memory.tools.fields import Text


class AppSerializer(serializers.Serializer[App]):
    name = serializers.CharField()
    id = serializers.UUIDField(help_text="As in the chain's rows.")
    owner = serializers.CharField(source="owner.username")
    owner_is_member = serializers.BooleanField(help_text="If not, it has no live tokens.")
    writes_to_projects = serializers.BooleanField(help_text="Only its owner decides this.")
    created_at = serializers.DateTimeField()


class Handover(RouteArguments):
    owner = Text(max_length=150, help_text="A member's username.")


class AppViewSet(ListModelMixin, RetrieveModelMixin, AdminViewSet):
    """The members' apps. One is made with its first token."""

    serializer_class = AppSerializer
    lookup_url_kwarg = "app"

    def get_queryset(self) -> QuerySet[App]:
        is_member = Exists(self.organization.memberships.filter(user=OuterRef("owner")))
        return self.organization.apps.select_related("owner").annotate(owner_is_member=is_member)

    def get_object(self) -> App:
        return one(self.get_queryset().filter(name=self.kwargs["app"].lower()), "app")

    @extend_schema(request=Handover)
    def partial_update(self, request: Request, app: str) -> Response:
        """Hand an app to another member. Its tokens are revoked, and its end users lose nothing."""
        handed, username = self.get_object(), self.parse_body(Handover)["owner"]
        apps.hand_over(actor=self.actor, app=handed, to=member_named(self.organization, username))
        return Response(AppSerializer(self.get_object()).data)


class EndUserSerializer(serializers.Serializer[EndUser]):
    id = serializers.CharField(source="name", help_text="As the app sends it.")
    chain_id = serializers.UUIDField(source="id", help_text="The chain's end_user_id for them.")
    first_write_at = serializers.DateTimeField(allow_null=True, help_text="Null if they only read.")


class EndUserViewSet(AdminViewSet):
    serializer_class = EndUserSerializer
    listed_by = "first_write_at"
    lookup_url_kwarg = "end_user"
    lookup_value_converter = "path"

    def list(self, request: Request, app: str) -> Response:
        """The end users who have written, in the order of their first writes."""
        found = self._app()
        page: Any = self.paginate_queryset(end_users.with_memory(found))
        end_users.record_ids_shown(actor=self.actor, app=found, count=len(page))
        return self.get_paginated_response(EndUserSerializer(page, many=True).data)

    def retrieve(self, request: Request, app: str, end_user: str) -> Response:
        """One end user, by the app's ID for them, percent-encoded."""
        found = look_up_end_user(actor=self.actor, app=self._app(), name=end_user)
        return Response(EndUserSerializer(found).data)

    @extend_schema(responses={200: ErasedSerializer})
    def destroy(self, request: Request, app: str, end_user: str) -> Response:
        """Erase an end user for ever, with their ID, and without a preview."""
        found = end_users.find_end_user(self._app(), end_user)
        return Response(ErasedSerializer(erase_end_user(actor=self.actor, end_user=found)).data)

    def _app(self) -> App:
        return one(self.organization.apps.filter(name=self.kwargs["app"].lower()), "app")
