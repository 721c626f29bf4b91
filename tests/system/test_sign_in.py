"""Single sign-on and two-step sign-in in Chromium, against a real provider."""

import re

import pytest
from playwright.sync_api import expect

from heartwood.models import Identity
from memory.accounts.domains import allow_domain
from memory.accounts.invitations import invite
from memory.accounts.passwords import password_link
from tests.support.browser import screenshot
from tests.support.people import PASSWORD
from tests.support.sign_in import App, code_for

pytestmark = pytest.mark.any_database

SINGLE_SIGN_ON = "Continue with single sign-on"
# The window hears of a submission last. It keeps the page from leaving between the two clicks.
SENT_BY_A_DOUBLE_CLICK = """(button) => {
  let sent = 0;
  window.addEventListener("submit", (event) => {
    if (!event.defaultPrevented) sent++;
    event.preventDefault();
  });
  button.form.noValidate = true;
  button.click();
  button.click();
  return sent;
}"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def see(page, heading, picture=None):
    expect(page.get_by_role("heading", name=heading, level=1)).to_be_visible()
    if picture:
        screenshot(page, picture)


@pytest.fixture
def visit(browse, provider):
    """As `browse`, in a browser that may also go to the provider."""

    def open_page(*arguments, **options):
        page = browse(*arguments, **options)
        page.context.route(f"{provider.url}/**", lambda route: route.continue_())
        return page

    return open_page


def at_the_provider(page, subject, email="", button="Allow"):
    page.get_by_label("Subject").fill(subject)
    page.get_by_label("Email").fill(email)
    press(page, button)


def test_joining_linking_and_two_step_sign_in(visit, live_server, settings, org_admin, team):
    # On localhost, so that the provider on 127.0.0.1 is another site, as it would be.
    settings.PUBLIC_URL = live_server.url
    allow_domain(organization=org_admin.organization, name="acme.example")
    admin = visit(org_admin, "/console/members/")
    admin.get_by_role("link", name="Change", exact=True).click()
    admin.get_by_label("Admit everyone").check()
    admin.get_by_label("team").check()
    see(admin, "acme.example", "domain")
    press(admin, "Save")
    see(admin, "Members", "domains")

    sam = visit(None, "/console/agents/?q=a%26b")
    see(sam, "Sign in", "sign-in-sso")
    press(sam, SINGLE_SIGN_ON)
    expect(sam.get_by_label("Subject")).to_be_visible()
    sam.go_back()
    press(sam, SINGLE_SIGN_ON)
    at_the_provider(sam, "", button="Cancel")
    see(sam, "did not finish", "sso-cancelled")
    sam.get_by_role("link", name="Start again").click()
    press(sam, SINGLE_SIGN_ON)
    at_the_provider(sam, "s-1", "sam@acme.example")
    see(sam, "Join acme", "sso-join")
    press(sam, "Create account and join")
    expect(sam).to_have_url(f"{live_server.url}/console/agents/?q=a%26b")

    admin.get_by_label("Account").click()
    admin.get_by_role("link", name="Single sign-on").click()
    see(admin, "Single sign-on", "sso-link")
    admin.get_by_label("Your password").fill(PASSWORD)
    press(admin, "Link my account")
    at_the_provider(admin, "a-1", "admin@acme.example")
    see(admin, "Linked")

    admin.get_by_label("Account").click()
    admin.get_by_role("link", name="Two-step sign-in").click()
    see(admin, "Two-step sign-in", "two-step")
    key = admin.locator(".code pre").inner_text()
    admin.get_by_label("Code", exact=True).fill(code_for(key))
    admin.get_by_label("Your password").fill(PASSWORD)
    press(admin, "Turn on")
    expect(admin.get_by_text("Keep these recovery codes")).to_be_visible()
    screenshot(admin, "recovery-codes")

    again = visit(None, "/console/members/?q=sam")
    press(again, SINGLE_SIGN_ON)
    at_the_provider(again, "a-1")
    see(again, "Enter your code", "code")
    again.get_by_label("Code").fill(code_for(key, 1))
    press(again, "Sign in")
    expect(again).to_have_url(f"{live_server.url}/console/members/?q=sam")
    expect(again.get_by_role("link", name="sam@acme")).to_be_visible()


def test_a_server_without_passwords_and_the_operators_way_back_in(
    live, visit, provider, settings, org_admin
):
    off = provider.environment | {"HEARTWOOD_PASSWORD_SIGN_IN": "off"}
    refused = live.manage("check", check=False, HEARTWOOD_PASSWORD_SIGN_IN="off")
    assert "off needs HEARTWOOD_OIDC_ISSUER" in refused.stderr
    server = live.serve(**off)
    settings.PUBLIC_URL = server.url

    guest = visit(None, invite(inviter=org_admin.membership, label="Kim")[1], server=server)
    see(guest, "Join acme", "join-sso")
    expect(guest.get_by_label("Password")).to_have_count(0)
    press(guest, SINGLE_SIGN_ON)
    at_the_provider(guest, "k-1", "kim@elsewhere.example")
    expect(guest.get_by_label("Username")).to_have_value("kim@acme")
    screenshot(guest, "join-sso-name")
    press(guest, "Create account and join")
    expect(guest.get_by_text("Welcome to acme, kim@acme")).to_be_visible()

    added = live.manage("create_member", "acme", "ops", HEARTWOOD_PUBLIC_URL=server.url, **off)
    ops = visit(None, re.search(r"http\S+", added.stdout)[0], server=server)
    see(ops, "Link your account", "link-by-link")
    press(ops, SINGLE_SIGN_ON)
    at_the_provider(ops, "ops-1")
    see(ops, "Home")
    assert Identity.objects.get(subject="ops-1").user.username == "ops"

    private = live.serve(**off | {"HEARTWOOD_PASSWORD_SIGN_IN": "on"})
    operator = visit(None, server=private)
    operator.get_by_label("Username").fill("org-admin")
    operator.get_by_label("Password").fill(PASSWORD)
    press(operator, "Sign in")
    see(operator, "Home")
    # Cookies know no ports, so the public server is sent that same session.
    operator.context.route(f"{server.url}/**", lambda route: route.continue_())
    operator.goto(f"{server.url}/console/")
    see(operator, "Sign in", "sign-in-no-passwords")
    assert "kim" not in server.output


def test_a_double_click_sends_a_code_or_a_one_time_link_once(
    browse, live_server, settings, org_admin
):
    """A second request would find it spent, and the browser would drop the first one's session."""
    settings.PUBLIC_URL = live_server.url
    App(org_admin)
    page = browse(None)
    page.get_by_label("Username").fill("org-admin")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    see(page, "Enter your code")
    org_admin.user.refresh_from_db()
    links = [invite(inviter=org_admin.membership, label="Kim")[1], password_link(org_admin.user)]

    for address in (page.url, *links):
        page.goto(address)
        assert page.get_by_role("button").evaluate(SENT_BY_A_DOUBLE_CLICK) == 1
