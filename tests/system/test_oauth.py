"""The official clients and a real browser, from a bare URL to a revocation."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone
from oauth2_provider.models import AccessToken, RefreshToken
from playwright.sync_api import expect

from memory.models import Token
from tests.support.agents import Agent
from tests.support.browser import screenshot
from tests.support.oauth import OAuthClient
from tests.support.people import PASSWORD, Person
from tests.support.services import NotInstalled, find_program
from tests.system.test_mcp_clients import FACT, QUERY, TYPESCRIPT, wait_for_audit_line

pytestmark = pytest.mark.any_database


def command_of(language):
    if language == "Python":
        return [sys.executable, "-P", Path(__file__).with_name("oauth_client.py")]
    if not (TYPESCRIPT / "node_modules").exists():
        raise NotInstalled("The TypeScript client is not installed: run scripts/install-mcp-client")
    return [find_program("node"), TYPESCRIPT / "oauth-client.js"]


class RunningClient:
    def __init__(self, process, reader):
        self._process, self._reader = process, reader

    def recall(self):
        self._process.stdin.write(f"{QUERY}\n")
        self._process.stdin.flush()
        return self.next_line()

    def next_line(self):
        return json.loads(self._reader.submit(self._process.stdout.readline).result(timeout=120))


@contextmanager
def running_client(language, url):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([*command_of(language), url], **pipes) as process,
        ThreadPoolExecutor(1) as reader,
    ):
        try:
            yield RunningClient(process, reader)
        finally:
            process.kill()


def origin_of_client(address):
    """The Python client has the browser start at its own listener."""
    redirect = parse_qs(urlsplit(address).query).get("redirect_uri", [address])[0]
    return f"http://{urlsplit(redirect).netloc}"


@pytest.mark.parametrize("language", ["Python", "TypeScript"])
def test_an_official_client_signs_in_recalls_refreshes_and_is_revoked(
    browse, live, owner, outsider, team, language
):
    owner.agent("writer").remember_about_user(fact=FACT)
    Person(outsider.organization, "owner")
    server = live.serve()

    with running_client(language, f"{server.url}/mcp") as client:
        address = client.recall()["open"]
        origin = origin_of_client(address)
        page = browse(None, address, server=server, clients=[origin])
        page.get_by_label("Username").fill("owner")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_label("Password").press("Enter")
        expect(page.get_by_role("heading", name=f"Connect “{language}”?")).to_be_visible()
        expect(page.get_by_text(urlsplit(origin).netloc)).to_be_visible()
        page.get_by_role("link", name="globex").click()
        expect(page.get_by_text("in globex")).to_be_visible()
        page.go_back()
        page.get_by_label("Access").select_option("read")
        page.get_by_label("personal").check()
        screenshot(page, "oauth-consent")
        page.get_by_role("button", name="Allow").click()
        expect(page.get_by_text("You can close this tab")).to_be_visible()
        assert client.next_line() == {"found": FACT}

        AccessToken.objects.update(expires=timezone.now())
        assert client.recall() == {"found": FACT}
        agent = Token.objects.get(name=language)
        assert RefreshToken.objects.filter(token_family=agent.id).count() == 2
        assert (agent.organization, agent.scope) == (owner.organization, "read")
        owner.user.refresh_from_db()  # Signing in has hashed the password anew.
        wait_for_audit_line(owner.console(), Agent("", agent))

        page.goto("/console/agents/")
        screenshot(page, "oauth-agents")
        page.get_by_role("link", name=language).click()
        screenshot(page, "oauth-agent")
        page.get_by_role("button", name="Revoke").click()
        page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
        expect(page.get_by_text("Revoked the token")).to_be_visible()
        assert client.recall().keys() == {"open"}, "It must ask its member again."

    assert not server.output.partition("(Ctrl-C stops it)")[2].strip()


def test_an_admin_turns_oauth_off_and_a_member_cancels(browse, live_server, owner, org_admin):
    helper = OAuthClient.register(redirect_uris=[f"{live_server.url}/healthz"])
    helper.connect(owner)
    page = browse(org_admin, "/console/agents/new/")
    expect(page.get_by_text("needs no token")).to_be_visible()
    screenshot(page, "oauth-new-agent")

    page.get_by_role("link", name="OAuth").click()
    screenshot(page, "oauth-policy")
    page.get_by_role("button", name="Turn off").click()
    expect(page.get_by_role("dialog")).to_contain_text("This revokes 1 agent at once")
    page.get_by_role("dialog").get_by_role("button", name="Turn off").click()
    expect(page.get_by_text("OAuth is off in acme.")).to_be_visible()

    page.goto(helper.address())
    expect(page.get_by_text("The only resource here is")).to_be_visible()
    screenshot(page, "oauth-faulty")
    page.goto(helper.address(resource=None))
    screenshot(page, "oauth-off")
    page.get_by_role("button", name="Cancel").click()
    page.wait_for_url("**/healthz?error=access_denied*")
