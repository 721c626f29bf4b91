"""npm's oidc-provider on loopback, and the trip that a browser would make to it."""

import json
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from django.test import Client

from heartwood.sign_in.backends import BY_PASSWORD
from tests.support.installation import ROOT
from tests.support.processes import Process, free_port, is_listening
from tests.support.services import NotInstalled, find_program, running

FOLDER = ROOT / "tests/system/oidc"
CLIENT_ID, CLIENT_SECRET = "heartwood", "a-secret-only-in-tests"
CALLBACK = "/console/login/sso/callback/"


class IdentityProvider(Process):
    def __init__(self, folder):
        if not (FOLDER / "node_modules").exists():
            raise NotInstalled("oidc-provider is not installed: run scripts/install-oidc-provider")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "HEARTWOOD_OIDC_ISSUER": self.url,
            "HEARTWOOD_OIDC_CLIENT_ID": CLIENT_ID,
            "HEARTWOOD_OIDC_CLIENT_SECRET": CLIENT_SECRET,
        }
        command = [find_program("node"), FOLDER / "provider.js", self.port]
        super().__init__([*command, CLIENT_ID, CLIENT_SECRET], folder / "log")

    def is_ready(self):
        return is_listening(self.port)

    def answer(self, leaving, subject, email="", *, verified=True, cancel=False, **faults):
        """Follow the page that leaves for the provider, and return the query that comes back."""
        form = {"subject": subject, "email": email, "faults": json.dumps(faults)}
        form |= {name: "on" for name, on in [("verified", verified), ("cancel", cancel)] if on}
        # Without `verify`, a client for plain HTTP would first load every trusted certificate.
        with httpx2.Client(base_url=self.url, trust_env=False, verify=False) as browser:
            page = browser.get(leaving["Refresh"].removeprefix("0; url=")).headers["Location"]
            back = browser.get(browser.post(page, data=form).headers["Location"])
        return dict(parse_qsl(urlsplit(back.headers["Location"]).query))

    def come_back(self, client, leaving, *who, **faults):
        return client.get(CALLBACK, self.answer(leaving, *who, **faults), follow=True)

    def sign_in(self, *who, then="/console/", client=None, **faults):
        client = client or Client()
        return self.come_back(client, begin(client, then), *who, **faults)


def begin(client, then="/console/"):
    return client.post("/console/login/sso/", {"next": then})


def turn_passwords_off(settings):
    """What HEARTWOOD_PASSWORD_SIGN_IN=off does. tests/system tries the variable itself."""
    settings.PASSWORD_SIGN_IN = False
    backends = settings.AUTHENTICATION_BACKENDS
    settings.AUTHENTICATION_BACKENDS = [each for each in backends if each != BY_PASSWORD]


@pytest.fixture(scope="session")
def identity_provider():
    with running(IdentityProvider) as server:
        yield server


@pytest.fixture
def provider(identity_provider, settings, db):
    """Single sign-on is set up, with that provider."""
    for name, value in identity_provider.environment.items():
        setattr(settings, name.removeprefix("HEARTWOOD_"), value)
    return identity_provider
