"""Project spaces, and who may use them. Nothing here shows or counts their notes."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from heartwood.models import Membership, Organization
from memory.accounts import spaces
from memory.api.admin.base import AdminViewSet, one
from memory.api.admin.fields import Named, RouteArguments
from memory.api.admin.members import member_named
from memory.models import IS_PROJECT, Grant, Scope, Space
from memory.tools.fields import Slug

CAN_WRITE = {"read": False, "write": True}


def project_spaces(organization: Organization) -> QuerySet[Space]:
    return organization.spaces.filter(IS_PROJECT)


def _space_named(organization: Organization, slug: str) -> Space:
    return one(project_spaces(organization).filter(slug=slug.lower()), "project space")


class SpaceSerializer(serializers.Serializer[Space]):
    slug = serializers.CharField()
    id = serializers.UUIDField(help_text="As in the chain's rows.")
    created_at = serializers.DateTimeField()


class NewSpace(RouteArguments):
    slug = Slug(help_text="Letters, digits, - and _. It cannot be changed later.")


class SpaceViewSet(ListModelMixin, RetrieveModelMixin, AdminViewSet):
    """Project spaces. A personal space is its owner's alone, and is not listed."""

    serializer_class = SpaceSerializer
    lookup_url_kwarg = "slug"

    def get_queryset(self) -> QuerySet[Space]:
        return project_spaces(self.organization)

    def get_object(self) -> Space:
        return _space_named(self.organization, self.kwargs["slug"])

    @extend_schema(request=NewSpace, responses={201: SpaceSerializer})
    def create(self, request: Request) -> Response:
        """Create a project space, to which nobody has access yet."""
        space = spaces.create_space(
            actor=self.actor, organization=self.organization, **self.parse_body(NewSpace)
        )
        return Response(SpaceSerializer(space).data, status=status.HTTP_201_CREATED)


class GrantSerializer(serializers.Serializer[Grant]):
    username = serializers.CharField(source="membership.user.username")
    access = Named(CAN_WRITE, source="can_write")


class GrantChange(RouteArguments):
    access = Named(CAN_WRITE, source="can_write", help_text="Whoever may write may also read.")


class GrantViewSet(ListModelMixin, RetrieveModelMixin, AdminViewSet):
    """The members who may use a project space."""

    serializer_class = GrantSerializer
    listed_by = "membership__created_at"
    lookup_url_kwarg = "username"

    def get_queryset(self) -> QuerySet[Grant]:
        space = _space_named(self.organization, self.kwargs["slug"])
        return space.grants.select_related("membership__user")

    def get_object(self) -> Grant:
        member = member_named(self.organization, self.kwargs["username"])
        return one(self.get_queryset().filter(membership=member), "grant")

    @extend_schema(request=GrantChange)
    def update(self, request: Request, slug: str, username: str) -> Response:
        """Let a member read or write. It holds at once, for their agents too."""
        can_write = self.parse_body(GrantChange)["can_write"]
        member = self._set(slug, username, Scope.WRITE if can_write else Scope.READ)
        return Response(GrantSerializer(Grant(membership=member, can_write=can_write)).data)

    def destroy(self, request: Request, slug: str, username: str) -> Response:
        """End a member's access, if they have any."""
        self._set(slug, username, None)
        return Response(status=status.HTTP_204_NO_CONTENT)

    def _set(self, slug: str, username: str, scope: Scope | None) -> Membership:
        space = _space_named(self.organization, slug)
        member = member_named(self.organization, username)
        spaces.set_grant(actor=self.actor, space=space, membership=member, scope=scope)
        return member
