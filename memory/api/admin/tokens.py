"""Agents' tokens, which an admin may list and revoke. Only their owners make them."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from rest_framework import serializers, status
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from memory.accounts.tokens import revoke_token
from memory.api.admin.base import AdminViewSet, one
from memory.api.admin.fields import clearance_field
from memory.api.admin.paging import PageQuery
from memory.models import Scope, Token
from memory.tools.fields import Text


class TokenSerializer(serializers.Serializer[Token]):
    id = serializers.UUIDField()
    name = serializers.CharField(help_text="The agent's name.")
    owner = serializers.CharField(source="owner.username")
    app = serializers.CharField(allow_null=True, help_text="The app whose end users it serves.")
    prefix = serializers.CharField(help_text="The token's first characters.")
    scope = serializers.ChoiceField(Scope.values)
    clearance = clearance_field(help_text="Its owner's clearance limits it too.")
    live = serializers.BooleanField(source="is_live", help_text="Neither revoked nor expired.")
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(allow_null=True)
    last_used_at = serializers.DateTimeField(allow_null=True, help_text="Accurate to a minute.")
    revoked_at = serializers.DateTimeField(allow_null=True)


class TokenQuery(PageQuery):
    # An empty name matches nobody, so a script with an unset variable is not given everyone's.
    owner = Text(required=False, allow_blank=True, help_text="Only the tokens of this username.")


class TokenViewSet(ListModelMixin, RetrieveModelMixin, AdminViewSet):
    """The tokens of the members' agents, including those that were revoked or have expired."""

    serializer_class = TokenSerializer
    query_class = TokenQuery
    lookup_url_kwarg = "token_id"
    lookup_value_converter = "uuid"

    def get_queryset(self) -> QuerySet[Token]:
        return self.organization.tokens.select_related("owner", "app")

    def filter_queryset(self, queryset: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
        if "owner" in self.query:
            return queryset.filter(owner__username__iexact=self.query["owner"])
        return queryset

    def get_object(self) -> Token:
        return one(self.get_queryset().filter(id=self.kwargs["token_id"]), "token")

    def destroy(self, request: Request, token_id: UUID) -> Response:
        """Revoke a token. It stops working at once, on every server."""
        revoke_token(actor=self.actor, token=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)
