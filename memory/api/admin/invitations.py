"""Invitations, through which people become members."""

from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from heartwood.errors import NotFound
from memory.accounts import invitations
from memory.accounts.names import MAX_NAME
from memory.api.admin.base import AdminViewSet, one
from memory.api.admin.fields import RouteArguments, clearance_field, role_field
from memory.api.admin.spaces import project_spaces
from memory.models import Invitation, Space
from memory.tools.fields import Slug, Text

MAX_SPACES = 1000


class InvitationSerializer(serializers.Serializer[Invitation]):
    id = serializers.UUIDField()
    role = role_field()
    clearance = clearance_field()
    spaces = serializers.ListField(source="spaces.all", child=serializers.CharField())
    invited_by = serializers.CharField(source="invited_by.user.username")
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()
    label = serializers.CharField()  # type: ignore[assignment]


class InvitationWithLinkSerializer(InvitationSerializer):
    link = serializers.CharField(help_text="Whoever opens it joins. It cannot be shown again.")


class NewInvitation(RouteArguments):
    label = Text(max_length=MAX_NAME, help_text="Whom it is for. Nothing is emailed.")  # type: ignore[assignment]
    role = role_field(required=False, help_text="Default: member.")
    clearance = clearance_field(
        required=False, help_text="Default: internal for a member, restricted for an admin."
    )
    spaces = serializers.ListField(
        child=Slug(),
        max_length=MAX_SPACES,
        required=False,
        help_text="The project spaces that they may write to.",
    )


class InvitationViewSet(ListModelMixin, RetrieveModelMixin, AdminViewSet):
    """Invitations that nobody has used, including those that have expired."""

    serializer_class = InvitationSerializer
    lookup_url_kwarg = "invitation_id"
    lookup_value_converter = "uuid"

    def get_queryset(self) -> QuerySet[Invitation]:
        waiting = self.organization.invitations.select_related("invited_by__user")
        return waiting.prefetch_related("spaces")

    def get_object(self) -> Invitation:
        return one(self.get_queryset().filter(id=self.kwargs["invitation_id"]), "invitation")

    @extend_schema(request=NewInvitation, responses={201: InvitationWithLinkSerializer})
    def create(self, request: Request) -> Response:
        """Make a link that works once, within 7 days, and for as long as this key does."""
        given = self.parse_body(NewInvitation)
        given["spaces"] = self._spaces(given.get("spaces", []))
        invitation, link = invitations.invite(
            inviter=self.holder.membership, through=self.actor, **given
        )
        reply = {**InvitationSerializer(invitation).data, "link": link}
        return Response(reply, status=status.HTTP_201_CREATED)

    def destroy(self, request: Request, invitation_id: UUID) -> Response:
        """Withdraw an invitation."""
        invitations.withdraw_invitation(actor=self.actor, invitation=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    def _spaces(self, slugs: list[str]) -> list[Space]:
        spaces = list(project_spaces(self.organization).filter(slug__in=slugs))
        if unknown := set(slugs) - {space.slug for space in spaces}:
            raise NotFound.about("spaces", f"There is no project space {min(unknown)!r}.")
        return spaces
