"""The routes under /api/v1/admin/."""

from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.routers import SimpleRouter

from memory.api.admin.apps import AppViewSet, EndUserViewSet
from memory.api.admin.chain import ChainViewSet
from memory.api.admin.erasures import ErasureViewSet
from memory.api.admin.invitations import InvitationViewSet
from memory.api.admin.members import MemberViewSet
from memory.api.admin.schema import AdminSchemaGenerator
from memory.api.admin.spaces import GrantViewSet, SpaceViewSet
from memory.api.admin.tokens import TokenViewSet

router = SimpleRouter(trailing_slash=False, use_regex_path=False)
router.register("members", MemberViewSet, "members")
router.register("invitations", InvitationViewSet, "invitations")
router.register("spaces", SpaceViewSet, "spaces")
router.register("spaces/<str:slug>/grants", GrantViewSet, "grants")
router.register("tokens", TokenViewSet, "tokens")
router.register("apps", AppViewSet, "apps")
router.register("apps/<str:app>/end-users", EndUserViewSet, "end-users")
router.register("erasures", ErasureViewSet, "erasures")
router.register("chain", ChainViewSet, "chain")

app_name = "management"
urlpatterns = [
    *router.urls,
    path(
        "schema",
        SpectacularJSONAPIView.as_view(generator_class=AdminSchemaGenerator),
        name="schema",
    ),
]
