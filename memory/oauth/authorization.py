"""A client's request for access, and the addresses that take the member's answer back to it."""

from dataclasses import dataclass
from typing import Any, Self

from django.http import HttpRequest
from oauth2_provider.cimd import is_cimd_client_id
from oauth2_provider.exceptions import FatalClientError, OAuthToolkitError
from oauth2_provider.models import Application
from oauth2_provider.oauth2_backends import get_oauthlib_core
from oauth2_provider.settings import oauth2_settings
from oauthlib.common import add_params_to_uri
from oauthlib.oauth2.rfc6749 import errors

from heartwood.errors import Invalid
from memory.models import OAuthConnection, Scope
from memory.oauth.documents import is_on_an_allowed_host
from memory.oauth.resource import SCOPES


class Unanswerable(Exception):
    """A known client asked for something that cannot be given. `address` tells it so."""

    def __init__(self, problem: str, address: str) -> None:
        self.problem, self.address = problem, address


@dataclass(frozen=True)
class Authorization:
    request: HttpRequest
    client: Application
    redirect_uri: str
    widest_scope: Scope
    credentials: dict[str, Any]

    @classmethod
    def asked_in(cls, request: HttpRequest) -> Self:
        """This may fetch the client's document, so call it outside a transaction."""
        try:
            scopes, credentials = get_oauthlib_core().validate_authorization_request(request)
        except FatalClientError as fault:
            raise Invalid(_in_words(fault.oauthlib_error)) from None
        except OAuthToolkitError as fault:
            error = fault.oauthlib_error
            address = _with_issuer(request, error.in_uri(error.redirect_uri))
            raise Unanswerable(error.description or error.error, address) from None
        only_reads = Scope.READ in scopes and Scope.WRITE not in scopes
        return cls(
            request=request,
            client=credentials.pop("request").client,
            redirect_uri=credentials["redirect_uri"],
            widest_scope=Scope.READ if only_reads else Scope.WRITE,
            credentials=credentials,
        )

    def grant(self, connection: OAuthConnection) -> str:
        """Make the code for this connection."""
        address, *_ = get_oauthlib_core().create_authorization_response(
            self.request,
            SCOPES[Scope(connection.agent.scope)],
            self.credentials | {"connection": connection, "client": self.client},
            allow=True,
        )
        return str(address)

    def denial(self) -> str:
        error = errors.AccessDeniedError(state=self.credentials["state"])
        return _with_issuer(self.request, error.in_uri(self.redirect_uri))


def _with_issuer(request: HttpRequest, address: str) -> str:
    """The library names the issuer only beside a code, but clients require it of errors too."""
    issuer = oauth2_settings.oauth2_authorization_server_issuer(request)
    return str(add_params_to_uri(address, [("iss", issuer)]))


def _in_words(error: errors.OAuth2Error) -> str:
    if isinstance(error, errors.MissingClientIdError):
        return "A client opens this page when it connects. Give yours this server’s /mcp address."
    if isinstance(error, errors.InvalidRedirectURIError | errors.MismatchingRedirectURIError):
        return "The client asks to return to an address that it has not registered."
    if not isinstance(error, errors.InvalidClientIdError):
        return f"The client’s request is faulty. {error.description}"
    if not is_cimd_client_id(error.client_id):
        return "This client is unknown or has expired. Remove the server in it, and add it again."
    if not is_on_an_allowed_host(error.client_id):
        return "This server’s operator does not let it fetch client documents from that host."
    return (
        "The document that describes this client could not be fetched from a public address, or "
        "cannot be used. Try again in a minute. If this server cannot reach the internet, its "
        "operator should set HEARTWOOD_OAUTH_CLIENT_HOSTS to off."
    )
