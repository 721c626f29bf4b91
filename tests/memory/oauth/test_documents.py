"""Client ID metadata documents, served by the test itself on loopback.

The real clients' redirect addresses are only text here. Nothing follows them.
"""

import json
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.cache import cache
from django.core.exceptions import ImproperlyConfigured
from oauth2_provider import cimd
from oauth2_provider.models import Application

from heartwood import environment
from tests.support.oauth import REDIRECT, OAuthClient

pytestmark = pytest.mark.any_database

GRANTS = ["authorization_code", "refresh_token"]
# Each with the address that it then asks to return to.
SHAPES = {
    "claude.ai": (
        "https://claude.ai/api/mcp/auth_callback",
        {
            "redirect_uris": ["https://claude.ai/api/mcp/auth_callback"],
            "grant_types": [*GRANTS, "urn:ietf:params:oauth:grant-type:jwt-bearer"],
            "token_endpoint_auth_method": "none",
        },
    ),
    "Claude Code": (
        "http://localhost:50123/callback",
        {"redirect_uris": ["http://localhost/callback", "http://127.0.0.1/callback"]},
    ),
    "ChatGPT": (
        "https://chatgpt.com/connector_platform_oauth_redirect",
        {
            "redirect_uris": ["https://chatgpt.com/connector_platform_oauth_redirect"],
            "grant_types": GRANTS,
            "token_endpoint_auth_method": "private_key_jwt",
            "token_endpoint_auth_methods_supported": ["private_key_jwt", "none"],
        },
    ),
    "VS Code": (
        "http://127.0.0.1:40001/",
        {
            "redirect_uris": ["http://127.0.0.1:33418/", "https://vscode.dev/redirect"],
            "grant_types": [*GRANTS, "urn:ietf:params:oauth:grant-type:device_code"],
            "token_endpoint_auth_method": "none",
        },
    ),
}


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Documents")
    validity = now - timedelta(days=1), now + timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *validity)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(private + certificate.public_bytes(pem))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, document = self.server.replies[self.path]
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", "/fine")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


class Publisher(HTTPServer):
    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), Handler)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate)
        self.replies, self.connections = {}, 0

    def get_request(self):
        plain, address = super().get_request()
        self.connections += 1
        return self.tls.wrap_socket(plain, server_side=True), address

    def publish(self, path="/fine", *, status=200, host="127.0.0.1", **changes):
        url = f"https://{host}:{self.server_port}{path}"
        self.replies[path] = status, {"client_id": url, "redirect_uris": [REDIRECT]} | changes
        return OAuthClient(url)


@pytest.fixture
def guarded_publisher(tmp_path, monkeypatch):
    write_certificate(certificate := tmp_path / "certificate.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    cache.clear()  # It remembers failed addresses, and ports come round again.
    with Publisher(certificate) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def publisher(guarded_publisher, monkeypatch):
    """The real fetcher, to which the test's own address counts as public, and no other."""
    monkeypatch.setattr(cimd, "_ip_is_public", lambda address: address == "127.0.0.1")
    return guarded_publisher


@pytest.mark.parametrize("name", SHAPES)
def test_a_document_shaped_like_a_real_clients_is_accepted(publisher, owner, name):
    redirect, document = SHAPES[name]
    helper = publisher.publish(client_name=name, **document)
    helper.redirect_uri = redirect

    assert "<dd><strong>127.0.0.1</strong>" in helper.ask(owner).text
    helper.connect(owner)

    assert helper.refresh().status_code == 200
    assert helper.agent.whoami()["agent"] == name
    assert publisher.connections == 1


def test_an_unfit_document_is_refused(publisher, owner):
    publisher.publish("/fine")
    for number, changes in enumerate(
        [
            {"client_id": "https://127.0.0.1/another"},
            {"token_endpoint_auth_method": "private_key_jwt"},
            {"client_secret": "shared"},
            {"grant_types": ["implicit"]},
            {"redirect_uris": ["http://elsewhere.example/"]},
            {"padding": "x" * 20_000},
            {"status": 302},
        ]
    ):
        page = publisher.publish(f"/{number}", **changes).ask(owner)

        assert "cannot be used" in page.text, changes
        assert publisher.connections == number + 1

    assert not Application.objects.exists()


def test_a_certificate_that_is_not_trusted_is_refused(publisher, owner, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")

    assert "could not be fetched" in publisher.publish().ask(owner).text
    assert publisher.connections == 1


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_the_guard_never_connects_to_loopback(guarded_publisher, owner, host):
    page = guarded_publisher.publish(host=host).ask(owner)

    assert "could not be fetched from a public address" in page.text
    assert guarded_publisher.connections == 0


def test_the_guard_knows_private_addresses():
    """It only classifies text."""
    private = [
        *("10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0"),
        *("::1", "::", "fd00::1", "fe80::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ]

    assert not list(filter(cimd._ip_is_public, private))
    assert cimd._ip_is_public("1.2.3.4")


def test_only_a_signed_in_member_causes_a_fetch(publisher, client, db):
    helper = publisher.publish()

    assert "Sign in" in client.get(helper.address(), follow=True).text
    assert helper.exchange("a code").status_code == 401
    assert helper.post("/oauth/revoke", {"token": "a token"}).status_code == 401
    assert publisher.connections == 0


@pytest.mark.parametrize("hosts", [[], ["clients.example"]])
def test_the_operator_can_limit_fetching_or_turn_it_off(publisher, owner, settings, hosts):
    known = publisher.publish("/known")
    known.connect(owner)
    changes = {"CIMD_ALLOWED_HOSTS": hosts, "CIMD_ENABLED": bool(hosts)}
    settings.OAUTH2_PROVIDER = settings.OAUTH2_PROVIDER | changes

    for helper in (known, publisher.publish("/new")):
        assert "operator does not let it" in helper.ask(owner).text

    assert known.refresh().status_code == 200
    assert publisher.connections == 1


def test_the_setting_takes_hosts_or_off(monkeypatch):
    def read(value):
        monkeypatch.setenv("HEARTWOOD_OAUTH_CLIENT_HOSTS", value)
        return environment.host_patterns("HEARTWOOD_OAUTH_CLIENT_HOSTS")

    assert (read(""), read("on"), read("OFF")) == (["*"], ["*"], [])
    assert read("A.example, .b.example") == ["a.example", ".b.example"]
    with pytest.raises(ImproperlyConfigured, match="HEARTWOOD_OAUTH_CLIENT_HOSTS"):
        read("https://a.example")
