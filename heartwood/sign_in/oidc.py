"""The trip to the OpenID Connect provider and back, on django-allauth's client.

allauth does discovery, state, PKCE and the exchange of the code. Left to itself it would send no
nonce, do without an ID token, skip its signature, believe whichever issuer the discovery document
names, and take the subject from the userinfo reply. Those checks are added here.
"""

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import jwt
import requests
from allauth.socialaccount.internal import jwtkit
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.urls import reverse

from heartwood.environment import is_private_channel
from heartwood.errors import Forbidden, Unavailable
from heartwood.logs import describe
from heartwood.models import Identity
from heartwood.sign_in.identities import Claims
from heartwood.sign_in.sealing import seal, unseal

logger = logging.getLogger(__name__)

PROVIDER_ID = "oidc"
CLOCK_SKEW_SECONDS = 60
DISCOVERY_SECONDS = 300
ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


class Untrusted(Exception):
    """Its message goes to the log, so it quotes nothing that the provider or the browser sent."""


@dataclass(frozen=True, kw_only=True)
class Errand:
    """Why a browser went to the provider: to sign in, or with a `user_id` to link that account."""

    then: str
    retry_url: str
    user_id: str = ""
    link_secret: str = ""


def departure_url(request: HttpRequest, errand: Errand) -> str:
    nonce = secrets.token_urlsafe(32)
    with _explained():
        response = _provider(request).redirect(
            request,
            "login",
            # Sealed, because its addresses may be one-time links.
            data=seal("errand", asdict(errand)),
            nonce=nonce,
            auth_params={"nonce": nonce},
        )
    return str(response.url)


class Arrival:
    """A browser that is back from the provider. Its `state` counts once, and for ten minutes."""

    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self._provider = _provider(request)
        try:
            self._state = self._provider.unstash_redirect_state(request, request.GET.get("state"))
        except PermissionDenied:
            raise Forbidden(
                "This sign-in was already used, took too long, or began in another browser or at "
                f"another address than {settings.PUBLIC_URL}."
            ) from None
        self.errand = Errand(**unseal("errand", self._state["data"]))

    def claims(self) -> Claims:
        if self._request.GET.get("error") == "access_denied":
            raise Forbidden("The sign-in was cancelled, or the provider did not allow it.")
        with _explained():
            adapter = self._provider.get_oauth2_adapter(self._request)
            return _claims(adapter.redeem(self._state))


class _Adapter(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_provider(self) -> "_Provider":
        return _provider(self.request)

    def get_callback_url(self, request: HttpRequest, app: object) -> str:
        return settings.PUBLIC_URL + reverse("admin:sso_callback")

    @cached_property
    def openid_config(self) -> Any:
        """Kept for a while, so that strangers cannot make the server flood the provider."""
        return cache.get_or_set(f"oidc:{settings.OIDC_ISSUER}", self._discover, DISCOVERY_SECONDS)

    def _discover(self) -> dict[str, Any]:
        config: dict[str, Any] = super().openid_config
        if config["issuer"].rstrip("/") != settings.OIDC_ISSUER:
            raise Untrusted("the discovery document's issuer is not HEARTWOOD_OIDC_ISSUER")
        addresses = [config[name] for name in ENDPOINTS]
        addresses.append(config.get("userinfo_endpoint", config["issuer"]))
        if not all(map(is_private_channel, addresses)):
            raise Untrusted("the discovery document names an endpoint without https")
        return {"token_endpoint_auth_methods_supported": ["client_secret_basic"]} | config

    def redeem(self, state: dict[str, Any]) -> dict[str, Any]:
        """Exchange the code, and return the verified claims."""
        sent, issuer = self.request.GET, self.openid_config["issuer"]
        if "code" not in sent:
            raise Untrusted("the provider sent an error in place of a code")
        if sent.get("iss", issuer) != issuer:
            raise Untrusted("the code is from another issuer")
        app = self.get_provider().app
        try:
            tokens = self.get_access_token_data(
                self.request, app, self.get_client(self.request, app), state["pkce_code_verifier"]
            )
        except OAuth2Error:
            raise Untrusted("the provider refused the code, or the client's ID or secret") from None
        if "id_token" not in tokens:
            raise Untrusted("the provider sent no ID token")
        claims = self._verified(tokens["id_token"], state["nonce"])
        if "email_verified" in claims or "userinfo_endpoint" not in self.openid_config:
            return claims
        details: dict[str, Any] = self._fetch_user_info(tokens["access_token"])
        if details["sub"] != claims["sub"]:
            raise Untrusted("the userinfo reply is about another subject")
        return details

    def _verified(self, id_token: str, nonce: str) -> dict[str, Any]:
        config = self.openid_config
        try:
            algorithm, key = jwtkit.fetch_key(id_token, config["jwks_uri"], jwtkit.lookup_kid_jwk)
        except OAuth2Error:
            raise Untrusted("the ID token names none of the provider's published keys") from None
        # allauth's own call allows for no difference between the two clocks.
        claims = jwt.decode(
            id_token,
            key,
            [algorithm],
            issuer=config["issuer"],
            audience=settings.OIDC_CLIENT_ID,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["sub", "exp", "iat"]},
        )
        ours = (settings.OIDC_CLIENT_ID, [settings.OIDC_CLIENT_ID])
        if claims.get("azp", claims["aud"]) not in ours:
            raise Untrusted("the ID token was issued to another client")
        if claims.get("nonce") != nonce:
            raise Untrusted("the ID token has the wrong nonce")
        return claims


class _Provider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = _Adapter


def _provider(request: HttpRequest) -> _Provider:
    app = SocialApp(
        provider=_Provider.id,
        provider_id=PROVIDER_ID,
        client_id=settings.OIDC_CLIENT_ID,
        secret=settings.OIDC_CLIENT_SECRET,
        settings={"server_url": settings.OIDC_ISSUER, "oauth_pkce_enabled": True},
    )
    return _Provider(request, app)


def _claims(said: dict[str, Any]) -> Claims:
    subject, address = said["sub"], str(said.get("email") or "")
    if not (0 < len(subject) <= Identity.MAX_SUBJECT and subject.isprintable()):
        raise Untrusted("the subject is empty, too long or not printable")
    # Some providers send the word. ASCII only, because other letters can fold into a domain's.
    is_verified = said.get("email_verified") in (True, "true") and address.isascii()
    return Claims(
        issuer=settings.OIDC_ISSUER,
        subject=subject,
        verified_address=address.lower() if is_verified and address.isprintable() else "",
        name=address or str(said.get("preferred_username") or ""),
    )


@contextmanager
def _explained() -> Iterator[None]:
    """The person learns that it failed, and the operator's log says why."""
    try:
        yield
    except requests.RequestException as error:
        logger.warning("The identity provider did not answer properly: %s.", describe(error))
        raise Unavailable("The identity provider is not answering. Try again later.") from None
    # The last four are how a reply of the wrong shape fails, here and inside the libraries.
    except (Untrusted, jwt.PyJWTError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = error if isinstance(error, Untrusted) else describe(error)
        logger.warning("A single sign-on was refused: %s.", cause)
        raise Forbidden(
            "The identity provider’s answer was not accepted. The server’s log says why."
        ) from None
