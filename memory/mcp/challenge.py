"""OAuth at /mcp: taking an access token, and telling a client where to get one."""

from dataclasses import dataclass
from typing import Self

from django.conf import settings
from django.http.request import split_domain_port, validate_host
from oauth2_provider.www_authenticate import build_bearer_challenge
from starlette.datastructures import Headers

from heartwood.errors import Forbidden, Refusal, Unauthenticated
from memory.access import Access
from memory.models import Scope, Token
from memory.oauth.bearer import access_token_in, agent_digest
from memory.oauth.resource import PATH, SCOPES
from memory.tools.registry import TOOLS


class InsufficientScope(Forbidden):
    pass


@dataclass(frozen=True, slots=True)
class Caller:
    scheme: str
    host: str
    authorization: str

    @classmethod
    def of(cls, scheme: str, headers: Headers) -> Self:
        return cls(scheme, headers.get("host", ""), headers.get("authorization", ""))

    @property
    def origin(self) -> str:
        """Clients hold a server to the address that they were given, of which it has several."""
        is_known = validate_host(split_domain_port(self.host)[0], settings.ALLOWED_HOSTS)
        return f"{self.scheme}://{self.host}" if is_known else settings.PUBLIC_URL

    def digest_of(self, secret: str) -> str:
        if access_token_in(self.authorization):
            return agent_digest(secret, resource=self.origin + PATH)
        return Token.digest_of(secret)

    def require_scope(self, access: Access, message: object) -> None:
        """An OAuth client can ask its member for more. Others get the tool's own refusal."""
        if access.scope is Scope.READ and access_token_in(self.authorization):
            match message:
                case {"method": "tools/call", "params": {"name": str(name)}} if (
                    name in TOOLS and TOOLS[name].scope is Scope.WRITE
                ):
                    raise InsufficientScope(f"This token may only read, and {name} writes.")

    def headers_for(self, refusal: Refusal) -> dict[str, str]:
        if isinstance(refusal, InsufficientScope):
            error = {"error": "insufficient_scope"}
        elif isinstance(refusal, Unauthenticated):
            error = {"error": "invalid_token"} if self.authorization else {}
        else:
            return refusal.headers()
        challenge = build_bearer_challenge(
            None,
            error | {"scope": " ".join(SCOPES[Scope.WRITE])},
            resource_metadata_url=f"{self.origin}/.well-known/oauth-protected-resource{PATH}",
        )
        return {"WWW-Authenticate": challenge}
