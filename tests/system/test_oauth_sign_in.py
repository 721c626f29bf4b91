"""Each way of signing in leads on to the consent that a client asked for."""

import pytest
from playwright.sync_api import expect

from memory.accounts.domains import allow_domain, set_admission
from memory.models import Token
from tests.support.oauth import OAuthClient
from tests.support.people import PASSWORD
from tests.support.sign_in import App
from tests.system.test_mcp_clients import FACT
from tests.system.test_oauth import origin_of_client, running_client
from tests.system.test_sign_in import SINGLE_SIGN_ON, at_the_provider, press, see

pytestmark = pytest.mark.any_database


@pytest.fixture
def domain(acme, org_admin, team):
    domain = allow_domain(organization=acme, name="acme.example")
    set_admission(actor=org_admin.actor, domain=domain, is_admitted=True, spaces=[team])


def enter_code(page, code):
    page.get_by_label("Code").fill(code)
    press(page, "Sign in")


def test_an_official_client_connects_a_newcomer_and_a_member_with_a_code_without_passwords(
    browse, live, provider, domain, owner
):
    owner.agent("writer").create_note(body=FACT, space="team")
    owner.user.identities.create(issuer=provider.url, subject="o-1")
    server = live.serve(**provider.environment, HEARTWOOD_PASSWORD_SIGN_IN="off")
    code = App(owner).recovery_codes[0]

    for subject, email, last_step in [
        ("s-1", "sam@acme.example", lambda page: press(page, "Create account and join")),
        ("o-1", "", lambda page: enter_code(page, code)),
    ]:
        with running_client("TypeScript", f"{server.url}/mcp") as client:
            address = client.recall()["open"]
            origins = [origin_of_client(address), provider.url]
            page = browse(None, address, server=server, clients=origins)
            press(page, SINGLE_SIGN_ON)
            at_the_provider(page, subject, email)
            last_step(page)
            press(page, "Allow")
            expect(page.get_by_text("You can close this tab")).to_be_visible()
            assert client.next_line() == {"found": FACT}

    connected = Token.objects.filter(name="TypeScript")
    assert {agent.owner.username for agent in connected} == {"sam@acme", "owner"}


def test_a_popup_keeps_its_opener_while_a_member_links_their_account_and_consents(
    browse, live_server, settings, provider, owner
):
    settings.PUBLIC_URL = live_server.url
    code = App(owner).recovery_codes[0]
    web_client = "http://127.0.0.1:8787"
    address = live_server.url + OAuthClient.register().address(resource=None)
    page = browse(None, "about:blank", clients=[web_client, provider.url])
    page.context.route(f"{web_client}/**", lambda route: route.fulfill(body="The client"))
    page.goto(f"{web_client}/")

    with page.expect_popup() as opened:
        page.evaluate("(address) => void window.open(address)", address)
    popup = opened.value
    press(popup, SINGLE_SIGN_ON)
    at_the_provider(popup, "o-1")
    popup.get_by_role("link", name="Sign in with its password to link it").click()
    popup.get_by_label("Username").fill("owner")
    popup.get_by_label("Password").fill(PASSWORD)
    press(popup, "Sign in")
    enter_code(popup, code)
    popup.get_by_label("Your password").fill(PASSWORD)
    press(popup, "Link my account")
    at_the_provider(popup, "o-1")
    see(popup, "Connect “Helper”?")
    press(popup, "Allow")

    expect(popup.get_by_text("The client", exact=True)).to_be_visible()
    assert "/callback?code=" in popup.url
    assert popup.evaluate("window.opener?.location.href") == f"{web_client}/"
