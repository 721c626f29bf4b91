"""What is believed of the identity provider, and whose account an identity opens."""

import time

import pytest
from django.contrib.sessions.models import Session
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.test import Client

from heartwood import environment
from heartwood.models import Identity, User
from memory.accounts.invitations import invite
from memory.accounts.passwords import password_link
from tests.support.forms import OpenForm
from tests.support.identity_provider import CALLBACK, CLIENT_ID, begin, turn_passwords_off
from tests.support.people import PASSWORD
from tests.support.processes import free_port
from tests.support.sign_in import App, address_of, signed_in_as

pytestmark = pytest.mark.slow

CONSENT = "/console/agents/?state=a%26b%3D&redirect_uri=http%3A%2F%2F127.0.0.1%3A1%2F"
# All that a browser sends of a form with nothing to fill in.
SENT = {"csrfmiddlewaretoken": "unchecked"}
NEW_PASSWORD = dict.fromkeys(["password", "password_again"], "a-new-one-for-tests-55")


@pytest.fixture
def linked(owner, provider):
    Identity.objects.create(user=owner.user, issuer=provider.url, subject="o-1")
    return owner


def path_of(link):
    return link[link.index("/console/") :]


def test_a_linked_member_signs_in_and_lands_where_they_were_going(linked, provider):
    reply = provider.sign_in("o-1", then=CONSENT)

    assert (address_of(reply), signed_in_as(reply.client)) == (CONSENT, "owner")
    assert reply.client.session.get_expiry_age() > 24 * 3600


@pytest.mark.any_database
@pytest.mark.parametrize("then", ["https://elsewhere.example/", "//elsewhere.example", "healthz"])
def test_it_never_leads_to_another_site(linked, provider, then):
    assert address_of(provider.sign_in("o-1", then=then)) == "/console/"


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("faults", "logged"),
    [
        ({"id_token": {"iss": "https://elsewhere.example"}}, "InvalidIssuerError"),
        ({"id_token": {"iss": None}}, "MissingRequiredClaimError"),
        ({"id_token": {"aud": "another-client"}}, "InvalidAudienceError"),
        ({"id_token": {"aud": [CLIENT_ID, "another-client"]}}, "issued to another client"),
        ({"id_token": {"azp": "another-client"}}, "issued to another client"),
        ({"id_token": {"nonce": "another-nonce"}}, "wrong nonce"),
        ({"id_token": {"nonce": None}}, "wrong nonce"),
        ({"id_token": {"exp": 1}}, "ExpiredSignatureError"),
        ({"id_token": {"exp": None}}, "MissingRequiredClaimError"),
        ({"id_token": {"sub": "o\0", "email_verified": False}}, "not printable"),
        ({"other_key": True}, "InvalidSignatureError"),
        ({"header": {"alg": "none"}}, "InvalidKeyError"),
        ({"header": {"alg": "HS256"}}, "Error"),
        ({"header": {"kid": "another-key"}}, "published keys"),
        ({"no_id_token": True}, "no ID token"),
        ({"userinfo": {"sub": "someone-else"}}, "another subject"),
    ],
    ids=str,
)
def test_a_wrong_answer_is_refused_and_the_log_says_why(linked, provider, caplog, faults, logged):
    reply = provider.sign_in("o-1", "owner@acme.example", then=CONSENT, **faults)

    assert (reply.status_code, signed_in_as(reply.client)) == (403, None)
    assert logged in caplog.text
    assert "acme.example" not in caplog.text
    assert reply.client.get(reply.context["retry_url"]).context["next"] == CONSENT


@pytest.mark.any_database
def test_a_token_that_is_changed_only_as_providers_differ_is_accepted(linked, provider):
    changes = {"iat": int(time.time()) + 30, "aud": [CLIENT_ID, "an-api"], "azp": CLIENT_ID}

    assert signed_in_as(provider.sign_in("o-1", id_token=changes).client) == "owner"


@pytest.mark.any_database
@pytest.mark.parametrize(
    "changes", [{"state": "another"}, {"state": ""}, {"iss": "https://a.example"}, {"code": "x"}]
)
def test_a_wrong_state_issuer_or_code_in_the_address_is_refused(linked, provider, client, changes):
    answer = provider.answer(begin(client), "o-1")

    assert client.get(CALLBACK, answer | changes).status_code == 403
    assert signed_in_as(client) is None


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(linked, provider, client):
    answer, other = provider.answer(begin(client), "o-1"), Client()
    own_state = provider.answer(begin(other), "someone-else")["state"]

    assert other.get(CALLBACK, answer).status_code == 403
    assert other.get(CALLBACK, answer | {"state": own_state}).status_code == 403
    assert signed_in_as(other) is None

    answer = provider.answer(begin(client), "o-1")
    assert client.get(CALLBACK, answer).status_code == 302
    assert "already used" in client.get(CALLBACK, answer).text


def test_a_sign_in_that_began_at_another_host_is_told_the_right_one(provider, client, settings):
    settings.PUBLIC_URL = "http://localhost:1"
    answer = provider.answer(begin(client), "o-1")

    # The browser keeps its cookies for the host at which it began.
    assert "another address than http://localhost:1" in Client().get(CALLBACK, answer).text


@pytest.mark.any_database
def test_a_provider_that_calls_itself_another_issuer_is_not_used(provider, settings, caplog):
    settings.OIDC_ISSUER = provider.url.replace("127.0.0.1", "localhost")

    reply = begin(Client())

    assert (reply.status_code, reply.has_header("Refresh")) == (403, False)
    assert "is not HEARTWOOD_OIDC_ISSUER" in caplog.text


@pytest.mark.any_database
def test_cancelling_a_wrong_secret_and_an_outage_are_each_explained(provider, settings, caplog):
    assert "cancelled" in provider.sign_in("o-1", cancel=True).text

    settings.OIDC_CLIENT_SECRET = "a-wrong-secret"
    assert provider.sign_in("o-1").status_code == 403
    assert "ID or secret" in caplog.text
    assert "a-wrong-secret" not in caplog.text

    settings.OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"
    assert begin(Client()).status_code == 503


def test_only_the_issuer_and_the_subject_choose_the_account(linked, teammate, provider):
    User.objects.filter(id=teammate.user.id).update(
        username="t@acme.example", email="t@acme.example"
    )
    Identity.objects.create(user=teammate.user, issuer="https://former.example", subject="t-1")

    assert signed_in_as(provider.sign_in("o-1", "t@acme.example").client) == "owner"
    for subject in ("t-1", "O-1"):
        reply = provider.sign_in(subject, "t@acme.example")
        assert (reply.status_code, signed_in_as(reply.client)) == (403, None)
    assert User.objects.count() == 2


def test_a_disabled_account_is_shut_out(linked, provider):
    before = provider.sign_in("o-1").client
    User.objects.update(is_active=False)

    assert provider.sign_in("o-1").status_code == 403
    assert signed_in_as(before) is None


def test_the_provider_does_not_replace_a_second_factor(linked, provider):
    app = App(linked)
    asked = provider.sign_in("o-1", then=CONSENT)
    assert signed_in_as(asked.client) is None

    reply = OpenForm(asked.client, asked).send(code=app.code())

    assert (address_of(reply), signed_in_as(reply.client)) == (CONSENT, "owner")


# Linking


def link(person, provider, subject, password=PASSWORD):
    console = person.console()
    leaving = console.post("/console/single-sign-on/", {"password": password})
    return provider.come_back(console, leaving, subject)


def test_a_member_links_their_account_with_its_password(owner, provider):
    refused = owner.console().post("/console/single-sign-on/", {"password": "wrong"})
    assert not refused.has_header("Refresh")

    assert "now linked" in link(owner, provider, "o-1").text

    assert signed_in_as(provider.sign_in("o-1").client) == "owner"


def test_linking_survives_an_upgrade_of_the_passwords_hash(owner, provider, monkeypatch):
    monkeypatch.setattr("django.contrib.auth.hashers.PBKDF2PasswordHasher.iterations", 2)

    assert "now linked" in link(owner, provider, "o-1").text


def test_an_identity_has_one_account(linked, teammate, provider):
    assert "linked to another account" in link(teammate, provider, "o-1").text
    assert Identity.objects.get().user == linked.user


def test_nothing_is_linked_once_the_sign_in_has_ended(owner, provider, settings):
    console = owner.console()
    leaving = console.post("/console/single-sign-on/", {"password": PASSWORD})
    turn_passwords_off(settings)

    assert provider.come_back(console, leaving, "o-1").status_code == 403
    assert not Identity.objects.exists()


def test_unlinking_ends_that_identitys_sessions_for_good(linked, provider):
    by_provider, by_password = provider.sign_in("o-1").client, linked.console()

    call_command("unlink_identity", "OWNER")
    with pytest.raises(CommandError, match="not linked"):
        call_command("unlink_identity", "owner")
    link(linked, provider, "o-2")

    assert (signed_in_as(by_provider), signed_in_as(by_password)) == (None, "owner")
    assert provider.sign_in("o-1").status_code == 403


def test_an_operators_link_links_once_and_replaces_nobody(linked, teammate, provider, client):
    page = path_of(password_link(teammate.user)) + "?sso"
    rival = Client()
    first, second = (each.post(page, SENT) for each in (client, rival))

    provider.come_back(client, first, "t-1")

    assert signed_in_as(client) == "teammate"
    assert "already used" in provider.come_back(rival, second, "t-2").text
    taken = rival.post(path_of(password_link(linked.user)) + "?sso", SENT)
    assert "linked to another identity" in provider.come_back(rival, taken, "o-2").text
    assert signed_in_as(rival) is None


def test_an_operators_link_asks_for_the_second_factor(owner, provider, client):
    app, page = App(owner), path_of(password_link(owner.user)) + "?sso"

    assert not client.post(page, SENT).has_header("Refresh")
    assert not client.post(page, {"code": "wrong"}).has_header("Refresh")
    provider.come_back(client, client.post(page, {"code": app.code()}), "o-1")

    assert signed_in_as(client) == "owner"


def test_a_session_holds_no_link_or_address_that_could_be_read(org_admin, provider, client):
    page = path_of(invite(inviter=org_admin.membership, label="Sam")[1])
    begin(client, page)
    provider.sign_in("s-1", "sam@acme.example", then=page)

    held = str([session.get_decoded() for session in Session.objects.all()])

    assert "nonce" in held
    assert "newcomer" in held
    assert page.split("/")[-2] not in held
    assert "sam@" not in held
    assert client.session.get_expiry_age() <= 600


# Passwords off


def test_no_password_signs_in_and_none_that_did_still_counts(linked, provider, settings, client):
    earlier = linked.console()
    turn_passwords_off(settings)

    page = client.post("/console/login/", {"username": "owner", "password": PASSWORD})

    assert 'type="password"' not in page.text
    assert (signed_in_as(client), signed_in_as(earlier)) == (None, None)
    console = provider.sign_in("o-1").client
    assert signed_in_as(console) == "owner"
    assert console.get("/console/password/").status_code == 403


def test_a_password_that_awaited_its_code_counts_no_longer(owner, provider, settings, client):
    app = App(owner)
    client.post("/console/login/", {"username": "owner", "password": PASSWORD})
    turn_passwords_off(settings)

    assert client.post("/console/login/code/", {"code": app.code()}).url.startswith(
        "/console/login/"
    )


def test_links_and_invitations_set_no_password(org_admin, provider, settings, client):
    turn_passwords_off(settings)
    invitation = path_of(invite(inviter=org_admin.membership, label="Sam")[1])

    client.post(invitation, NEW_PASSWORD | {"username": "sam@acme"})
    leaving = client.post(path_of(password_link(org_admin.user)), NEW_PASSWORD)

    assert signed_in_as(client) is None
    assert User.objects.get().check_password(PASSWORD)
    provider.come_back(client, leaving, "a-1")
    assert signed_in_as(client) == "org-admin"


# Settings


@pytest.mark.any_database
def test_without_a_provider_nothing_of_it_is_offered(owner, client):
    assert "single sign-on" not in client.get("/console/login/").text.lower()
    assert "single sign-on" not in owner.console().get("/console/").text.lower()
    assert (begin(client).status_code, client.get(CALLBACK).status_code) == (404, 404)


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("issuer", "secret", "said"),
    [
        ("https://id.example", "", "also needs HEARTWOOD_OIDC_CLIENT_SECRET"),
        ("", "secret", "also needs HEARTWOOD_OIDC_ISSUER"),
        ("http://id.example", "secret", "must start with https://"),
        ("https://id.example/.well-known/openid-configuration", "secret", "must end before"),
    ],
)
def test_a_bad_setting_is_refused_by_name(monkeypatch, issuer, secret, said):
    for name, value in [("ISSUER", issuer), ("CLIENT_ID", "id"), ("CLIENT_SECRET", secret)]:
        monkeypatch.setenv(f"HEARTWOOD_OIDC_{name}", value)

    with pytest.raises(ImproperlyConfigured, match=said):
        environment.oidc_client("HEARTWOOD_OIDC")
