"""OAuth's routes. The library finds them by these names, and advertises only those that exist."""

from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.generic import RedirectView
from oauth2_provider import views

from memory.oauth import endpoints
from memory.oauth.resource import PATH

app_name = "oauth2_provider"

urlpatterns = [
    path(
        ".well-known/oauth-authorization-server",
        views.OAuthServerMetadataView.as_view(),
        name="oauth-server-metadata",
    ),
    path(
        f".well-known/oauth-protected-resource{PATH}",
        views.OAuthProtectedResourceMetadataView.as_view(),
        name="oauth-resource-metadata",
    ),
    path(
        "oauth/authorize",
        RedirectView.as_view(pattern_name="admin:connect", query_string=True),
        name="authorize",
    ),
    path("oauth/token", csrf_exempt(endpoints.Token.as_view()), name="token"),
    path("oauth/revoke", csrf_exempt(endpoints.Revocation.as_view()), name="revoke-token"),
    path("oauth/register", csrf_exempt(endpoints.Registration.as_view()), name="dcr-register"),
    path(
        "oauth/register/<slug:client_id>",
        csrf_exempt(endpoints.RegistrationRecord.as_view()),
        name="dcr-register-management",
    ),
]
