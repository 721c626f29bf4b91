"""Members, and their rights."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from heartwood.classification import Level
from heartwood.models import Membership, Organization
from heartwood.seen import Seen
from memory.accounts import members
from memory.api.admin.base import AdminViewSet, one
from memory.api.admin.fields import RouteArguments, clearance_field, role_field


def member_named(organization: Organization, username: str) -> Membership:
    memberships = organization.memberships.select_related("user")
    return one(memberships.filter(user__username__iexact=username), "member")


class MemberSerializer(serializers.Serializer[Membership]):
    username = serializers.CharField(source="user.username")
    user_id = serializers.UUIDField(help_text="As in the chain's rows.")
    role = role_field()
    clearance = clearance_field()
    created_at = serializers.DateTimeField(help_text="When they joined.")


class MemberChange(RouteArguments):
    role = role_field(required=False)
    clearance = clearance_field(required=False)


class MemberViewSet(ListModelMixin, RetrieveModelMixin, AdminViewSet):
    """The organization's members. People join through an invitation."""

    serializer_class = MemberSerializer
    lookup_url_kwarg = "username"

    def get_queryset(self) -> QuerySet[Membership]:
        return self.organization.memberships.select_related("user")

    def get_object(self) -> Membership:
        return member_named(self.organization, self.kwargs["username"])

    @extend_schema(request=MemberChange)
    def partial_update(self, request: Request, username: str) -> Response:
        """Change a member's role or clearance. What is not given stays."""
        member, given = self.get_object(), self.parse_body(MemberChange)
        members.change_member(
            actor=self.actor,
            membership=member,
            is_admin=given.get("is_admin", member.is_admin),
            clearance=Level(given.get("clearance", member.clearance)),
            # Or the value that was not given could undo someone else's change.
            seen=Seen(member.rights),
        )
        return Response(MemberSerializer(member).data)

    def destroy(self, request: Request, username: str) -> Response:
        """Remove a member, and revoke their tokens. Their notes stay until they are erased."""
        members.remove_member(actor=self.actor, membership=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)
