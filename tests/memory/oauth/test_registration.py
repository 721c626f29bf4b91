"""Dynamic registration, its limits, and what expires."""

from datetime import timedelta

import pytest
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken

from memory.accounts.tokens import revoke_token
from memory.models import Token
from tests.support.oauth import REDIRECT, OAuthClient, new_network, register, way_back

pytestmark = pytest.mark.usefixtures("db")

CURSOR = {
    "cursor://anysphere.cursor-mcp/oauth/callback": "the program that opens cursor:// links",
    "https://www.cursor.com/agents/mcp/oauth/callback": "www.cursor.com",
    "http://localhost:8787/callback": "a local program (localhost:8787)",
}
UNSAFE = [
    *("http://elsewhere.example/", "http://localhost.elsewhere.example/", "javascript://a/%0Ax"),
    *("https://a.example\\.b.example/", "https://a.example@b.example/", "https://a.example/#x"),
    *("https://a.example/ http://b.example/", "https://аpple.example/", "https://a:99999/", 7),
]


def test_a_client_shaped_like_cursor_can_return_to_each_of_its_addresses(owner):
    grants = ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"]
    cursor = OAuthClient.register(redirect_uris=list(CURSOR), grant_types=grants)

    assert cursor.registration["grant_types"] == grants[:2]
    for cursor.redirect_uri, destination in CURSOR.items():
        form = cursor.consent_form(owner)
        assert f"<strong>{destination}</strong>" in form.page.text
        assert way_back(form.send()).startswith(f"{cursor.redirect_uri}?code=")
        assert cursor.connect(owner).whoami()


def test_unsafe_redirects_are_left_out():
    assert register({"redirect_uris": UNSAFE}).json()["error"] == "invalid_redirect_uri"
    assert register({"redirect_uris": [*UNSAFE, REDIRECT]}).json()["redirect_uris"] == [REDIRECT]


def test_a_faulty_registration_is_refused():
    fine = {"redirect_uris": [REDIRECT]}

    for metadata in [
        *("not JSON", "[]", "[" * 10_000, b"\xff"),
        fine | {"grant_types": ["client_credentials"]},
        fine | {"grant_types": "authorization_code"},
        fine | {"token_endpoint_auth_method": ["private_key_jwt"]},
        fine | {"padding": "x" * 20_000},
    ]:
        assert register(metadata).json()["error"] == "invalid_client_metadata"

    assert not Application.objects.exists()


def test_a_client_can_read_its_registration_but_not_change_it(helper, client):
    address = helper.registration["registration_client_uri"]
    headers = {"Authorization": f"Bearer {helper.registration['registration_access_token']}"}

    assert client.get(address, headers=headers).json()["client_name"] == "Helper"
    assert client.get(address).status_code == 401
    for method in ("PUT", "DELETE"):
        assert client.generic(method, address, headers=headers).status_code == 405


def test_registration_is_throttled_for_each_network(monkeypatch):
    monkeypatch.setattr("memory.oauth.throttle.NewClients.rate", "2/hour")
    metadata, network = {"redirect_uris": [REDIRECT]}, new_network()

    replies = [register(metadata, network) for _ in range(3)]

    assert [reply.status_code for reply in replies] == [201, 201, 429]
    assert 0 < int(replies[2]["Retry-After"]) <= 3600
    assert register(metadata).status_code == 201


def known_clients():
    return set(Application.objects.values_list("client_id", flat=True))


def test_a_flood_pushes_out_only_the_oldest_unused_clients(helper, owner, monkeypatch):
    monkeypatch.setattr("memory.oauth.expiry.MAX_NEVER_USED", 2)
    helper.connect(owner)

    flood = [OAuthClient.register().client_id for _ in range(4)]

    assert known_clients() == {helper.client_id, *flood[2:]}


def test_unused_clients_expire(helper, owner, run_background):
    _never_used, lately, long_ago = (OAuthClient.register() for _ in range(3))
    helper.connect(owner)
    for each in (lately, long_ago):
        revoke_token(actor=owner.actor, token=each.connect(owner).token)
    old, now = long_ago.agent.token, timezone.now()
    Token.objects.filter(id=old.id).update(revoked_at=now - timedelta(days=91))
    Application.objects.update(updated=now - timedelta(days=2))
    new = OAuthClient.register()

    run_background()

    assert known_clients() == {helper.client_id, lately.client_id, new.client_id}
    assert RefreshToken.objects.get().token_family == helper.agent.token.id
    assert helper.refresh().status_code == 200
    assert "Helper" in owner.console().get(f"/console/agents/{old.id}/").text


def test_an_agent_that_no_client_can_use_is_revoked(helper, owner, agent, run_background, rows):
    helper.connect(owner, name="idle")
    AccessToken.objects.update(expires=timezone.now() - timedelta(days=91))
    helper.code(owner, name="never collected")
    helper.connect(owner, name="in use")
    Grant.objects.update(expires=timezone.now())
    waiting = helper.code(owner, name="just allowed")

    run_background()

    ended = {row["data"]["agent"]: row["data"]["reason"] for row in rows("token.revoked")}
    assert ended == {"idle": "oauth_unused", "never collected": "oauth_unused"}
    assert helper.refresh().status_code == helper.exchange(waiting).status_code == 200
