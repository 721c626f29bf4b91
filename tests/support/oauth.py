"""An OAuth client that goes through each step by hand, inside the test's process."""

import html
import re
from base64 import urlsafe_b64encode
from hashlib import sha256
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.test import Client

from memory.models import Token
from tests.support.forms import OpenForm
from tests.support.mcp import McpAgent

ISSUER = "http://testserver"
RESOURCE = f"{ISSUER}/mcp"
REDIRECT = "http://127.0.0.1:8787/callback"
VERIFIER = "a-verifier-that-is-long-enough-for-the-specification"
CHALLENGE = urlsafe_b64encode(sha256(VERIFIER.encode()).digest()).decode().rstrip("=")

_networks = count()


def new_network():
    """The address that a request claims to come from. The throttle outlives each test."""
    return {"REMOTE_ADDR": f"2001:db8:{next(_networks):x}::1"}


def register(metadata, network=None):
    return Client().post(
        "/oauth/register", metadata, "application/json", **network or new_network()
    )


def way_back(page):
    """The address to which a page returns the browser."""
    return html.unescape(re.search(r'href="([^"]+)">Return to the client', page.text)[1])


def answer_in(page):
    return dict(parse_qsl(urlsplit(way_back(page)).query))


def _without_none(fields):
    return {name: value for name, value in fields.items() if value is not None}


class OAuthClient:
    """A parameter that is changed to None is left out."""

    def __init__(self, client_id, redirect_uri=REDIRECT):
        self.client_id = client_id
        self.redirect_uri = redirect_uri
        self.tokens = None

    @classmethod
    def register(cls, **changes):
        metadata = {
            "client_name": "Helper",
            "redirect_uris": [REDIRECT],
            "token_endpoint_auth_method": "none",
        } | changes
        client = cls(None, metadata["redirect_uris"][0])
        client.registration = register(metadata).json()
        client.client_id = client.registration["client_id"]
        return client

    def address(self, **changes):
        asked = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "scope": "read write",
            "state": "the state",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": RESOURCE,
        }
        return f"/oauth/authorize?{urlencode(_without_none(asked | changes), doseq=True)}"

    def ask(self, person, **changes):
        return person.console().get(self.address(**changes), follow=True, **new_network())

    def consent_form(self, person, **changes):
        page = self.ask(person, **changes)
        return OpenForm(page.client, page, page.wsgi_request.get_full_path())

    def code(self, person, **chosen):
        typed = {f"agent-{name}": value for name, value in chosen.items()}
        return answer_in(self.consent_form(person).send(**typed))["code"]

    def exchange(self, code, **changes):
        sent = {"code": code, "code_verifier": VERIFIER, "redirect_uri": self.redirect_uri}
        return self._get_tokens({"grant_type": "authorization_code"} | sent | changes)

    def refresh(self, **changes):
        sent = {"grant_type": "refresh_token", "refresh_token": self.tokens["refresh_token"]}
        return self._get_tokens(sent | changes)

    def connect(self, person, **chosen):
        reply = self.exchange(self.code(person, **chosen))
        assert reply.status_code == 200, reply.text
        return self.agent

    @property
    def agent(self):
        """Calls /mcp with the access token that the client has now."""
        tokens = Token.objects.filter(oauth__client__client_id=self.client_id)
        return McpAgent(self.tokens["access_token"], tokens.latest("created_at"))

    def post(self, path, fields, headers=None):
        body = urlencode(_without_none({"client_id": self.client_id} | fields), doseq=True)
        return Client().post(path, body, "application/x-www-form-urlencoded", headers=headers)

    def _get_tokens(self, fields):
        headers = fields.pop("headers", None)
        reply = self.post("/oauth/token", {"resource": RESOURCE} | fields, headers)
        if reply.status_code == 200:
            self.tokens = reply.json()
        return reply
