"""The hooks by which the library's codes and tokens come to stand for an agent.

The views run them in a transaction. Each exchange takes its organization's lock, as a revocation
does, so a code or a refresh token that is sent twice at once still counts only once.
"""

import re
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, QueryDict
from oauth2_provider.cimd import is_cimd_client_id
from oauth2_provider.models import AccessToken, Application, RefreshToken
from oauth2_provider.oauth2_backends import OAuthLibCore
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauthlib.common import Request
from oauthlib.oauth2 import WebApplicationServer
from oauthlib.oauth2.rfc6749 import errors

from heartwood.console.throttle import client_address
from heartwood.errors import Unauthenticated
from memory.accounts.organizations import lock_organization
from memory.authentication import access_for_token
from memory.models import OAuthConnection, Scope, Token
from memory.oauth.clients import is_safe_redirect
from memory.oauth.connections import Ending, end
from memory.oauth.documents import is_on_an_allowed_host
from memory.oauth.resource import PATH, SCOPES, is_same_resource

PARAMETERS = {
    *("client_id", "client_secret", "redirect_uri", "resource", "response_type", "scope", "state"),
    *("code", "code_challenge", "code_challenge_method", "code_verifier"),
    *("grant_type", "refresh_token", "token", "token_type_hint"),
}
S256_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")


class Backend(OAuthLibCore):
    """oauthlib makes an attribute of any parameter, and would then take it for one of its own."""

    def _get_escaped_full_path(self, request: HttpRequest) -> str:
        query = urlencode(_known(request.GET))
        return f"{request.path}?{query}" if query else request.path

    def extract_body(self, request: HttpRequest) -> list[tuple[str, str]]:
        return _known(request.POST)

    def extract_headers(self, request: HttpRequest) -> dict[str, str]:
        """Django has checked the host. No header that is sent gets one of these two names."""
        own = {"own_resource": request.build_absolute_uri(PATH), "network": client_address(request)}
        return dict(super().extract_headers(request)) | own


class Server(WebApplicationServer):
    """Has only the authorization code and the refresh token, whatever a client registers for."""

    def __init__(self, request_validator: OAuth2Validator, **options: Any) -> None:
        super().__init__(request_validator, **options)
        self.auth_grant.custom_validators.post_auth.append(_check_authorization)
        self.auth_grant.custom_validators.post_token.extend([_bind_to_mcp, _redeem_code])
        self.refresh_grant.custom_validators.post_token.append(_bind_to_mcp)


class Validator(OAuth2Validator):
    def validate_client_id(self, client_id: str, request: Request) -> bool:
        """A stored document does not outlast the operator's leave to fetch it."""
        if is_cimd_client_id(client_id) and not is_on_an_allowed_host(client_id):
            return False
        return bool(super().validate_client_id(client_id, request))

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, request: Request) -> bool:
        return is_safe_redirect(redirect_uri) and request.client.redirect_uri_allowed(redirect_uri)

    def validate_grant_type(self, client_id: str, grant_type: str, *_: object) -> bool:
        return grant_type in ("authorization_code", "refresh_token")

    def validate_scopes(self, *_: object) -> bool:
        """Clients add others by habit, such as `offline_access`. The reply says what they got."""
        return True

    def is_within_original_scope(
        self, scopes: list[str], refresh_token: str, request: Request
    ) -> bool:
        return Scope.WRITE not in scopes or request.agent.scope == Scope.WRITE

    def save_authorization_code(
        self, client_id: str, code: dict[str, str], request: Request
    ) -> None:
        request.connection.code = self._create_authorization_code(request, code)
        request.connection.save()

    def invalidate_authorization_code(self, *_: object) -> None:
        """It stays until it expires, so that `_redeem_code` can tell a replay from a guess."""

    def validate_refresh_token(
        self, refresh_token: str, client: Application, request: Request
    ) -> bool:
        tokens = RefreshToken.objects.filter(token_checksum=Token.digest_of(refresh_token))
        agent = _locked_agent(tokens.filter(application=client).values("token_family"))
        if agent is None:
            return False
        if tokens.exclude(revoked=None).exists():
            end(agent, Ending.REPLAYED)
        request.agent = agent
        return super().validate_refresh_token(refresh_token, client, request) and _may_act(agent)

    def save_bearer_token(self, token: dict[str, Any], request: Request) -> None:
        token["scope"] = " ".join(SCOPES[request.agent.scope])
        super().save_bearer_token(token, request)
        issued = RefreshToken.objects.filter(token_checksum=Token.digest_of(token["refresh_token"]))
        issued.update(token_family=request.agent.id)

    def revoke_token(self, token: str, token_type_hint: str, request: Request) -> None:
        """A client that gives up either token is done with its agent."""
        presented = {"token_checksum": Token.digest_of(token), "application": request.client}
        agent = _locked_agent(
            RefreshToken.objects.filter(**presented, revoked=None).values("token_family")
        ) or _locked_agent(
            AccessToken.objects.filter(**presented).values("refresh_token__token_family")
        )
        if agent:
            end(agent, Ending.SIGNED_OUT)
        super().revoke_token(token, token_type_hint, request)


def _known(parameters: QueryDict) -> list[tuple[str, str]]:
    return [
        (name, value)
        for name, values in parameters.lists()
        for value in values
        if name in PARAMETERS and value
    ]


def _check_authorization(request: Request) -> dict[str, list[str]]:
    if request.code_challenge_method != "S256" or not S256_CHALLENGE.fullmatch(
        request.code_challenge
    ):
        raise errors.InvalidRequestError("The code challenge must be S256.", request=request)
    return {"resource": [_own_resource(request)]}


def _bind_to_mcp(request: Request) -> None:
    """The library would leave a token for which no resource is named good for any."""
    _own_resource(request)
    # So the token gets the resource of its code, or of the token before it.
    request.resource = []


def _own_resource(request: Request) -> str:
    """/mcp at the address that was called. The request may name no other."""
    own: str = request.headers["own_resource"]
    sent = [*request.uri_query_params, *(request.decoded_body or [])]
    if not all(is_same_resource(own, value) for name, value in sent if name == "resource"):
        raise errors.CustomOAuth2Error(
            "invalid_target", description=f"The only resource here is {own}.", request=request
        )
    return own


def _redeem_code(request: Request) -> None:
    """Runs once the code, its verifier and its redirect are known to be right."""
    agent = _locked_agent(OAuthConnection.objects.filter(code__code=request.code).values("agent"))
    if agent and RefreshToken.objects.filter(token_family=agent.id).exists():
        end(agent, Ending.REPLAYED)
    if not (agent and _may_act(agent)):
        raise errors.InvalidGrantError(request=request)
    request.agent = agent


def _locked_agent(ids: Any) -> Token | None:
    if agent := Token.objects.filter(id__in=ids).first():
        lock_organization(agent.organization_id)
    return agent


def _may_act(agent: Token) -> bool:
    try:
        access_for_token(agent)
    except Unauthenticated:
        return False
    return True
