"""Discovery, codes and tokens: what a client gets, and each way in which it is refused."""

from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.core import serializers
from django.db import OperationalError, connection
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken

from memory.accounts.members import remove_member
from memory.accounts.tokens import revoke_token
from memory.models import Scope, Token
from memory.oauth.bearer import organization_of
from tests.support.agents import Agent
from tests.support.mcp import McpAgent, in_process
from tests.support.oauth import ISSUER, RESOURCE, OAuthClient, answer_in

OTHER_RESOURCES = [
    *("https://elsewhere.example/mcp", f"{ISSUER}:81/mcp", f"{ISSUER}/api/v1", ISSUER),
    *(f"{RESOURCE}/more", "mcp", "http://[", ["https://elsewhere.example/mcp", RESOURCE]),
]


def error_of(reply):
    assert reply.status_code in (400, 401), reply.text
    return reply.json()["error"]


def works(agent):
    return agent.request("tools/list").status_code == 200


@pytest.mark.any_database
@pytest.mark.parametrize("host", ["testserver", "localhost:8000"])
def test_a_bare_address_leads_to_the_endpoints_at_that_address(client, db, host):
    origin, headers = f"http://{host}", {"Host": host}
    metadata = f"{origin}/.well-known/oauth-protected-resource/mcp"

    challenge = in_process("POST", "/mcp", headers=headers).headers["WWW-Authenticate"]
    resource = client.get(metadata, headers=headers).json()
    server = client.get("/.well-known/oauth-authorization-server", headers=headers).json()

    assert challenge == f'Bearer scope="read write",resource_metadata="{metadata}"'
    assert (resource["resource"], resource["authorization_servers"]) == (f"{origin}/mcp", [origin])
    assert resource["scopes_supported"] == ["read", "write"]
    assert server["issuer"] == origin
    assert {value for name, value in server.items() if name.endswith("_endpoint")} == {
        f"{origin}/oauth/{name}" for name in ("authorize", "token", "revoke", "register")
    }
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert server["response_types_supported"] == ["code"]
    assert server["client_id_metadata_document_supported"]
    assert server["authorization_response_iss_parameter_supported"]
    assert "none" in server["token_endpoint_auth_methods_supported"]


@pytest.mark.any_database
def test_a_host_that_is_not_the_servers_is_never_advertised(client, db, settings):
    headers = {"Host": "rebound.example"}

    challenge = in_process("POST", "/mcp", headers=headers).headers["WWW-Authenticate"]

    assert f'"{settings.PUBLIC_URL}/.well-known/' in challenge
    assert client.get("/.well-known/oauth-authorization-server", headers=headers).status_code == 400


def test_a_refresh_rotates_both_tokens_and_keeps_the_agent(helper, owner, acme, rows):
    before = helper.connect(owner)
    first = helper.tokens
    note = before.create_note(body="First.")["note_id"]

    reply = helper.refresh()
    helper.agent.edit_note(note_id=note, operation="append", content="Second.")

    assert "no-store" in reply["Cache-Control"]
    assert helper.tokens["refresh_token"] != first["refresh_token"]
    assert not works(before)
    agent = Token.objects.get()
    assert helper.agent.whoami()["agent"] == "Helper"
    assert rows("token.created")[0]["data"]["oauth_client_id"] == helper.client_id
    for row in (*rows("note.created"), *rows("note.edited")):
        assert str(agent.id) in str(row["actor"])
    assert organization_of(helper.agent.headers["Authorization"]) == acme.id


def test_no_secret_is_stored_and_none_works_in_anothers_place(owner):
    helper = OAuthClient.register(token_endpoint_auth_method="client_secret_post")
    secret = helper.registration["client_secret"]
    helper.exchange(helper.code(owner), client_secret=secret)
    others = [helper.tokens["refresh_token"], helper.registration["registration_access_token"]]

    models = (Application, AccessToken, RefreshToken)
    stored = serializers.serialize("json", [row for each in models for row in each.objects.all()])

    assert works(helper.agent)
    for each in (secret, helper.tokens["access_token"], *others):
        assert each not in stored
    assert not any(works(McpAgent(each)) for each in others)
    access_token = helper.tokens["access_token"]
    refused = helper.refresh(refresh_token=access_token, client_secret=secret)
    assert error_of(refused) == "invalid_grant"


def test_an_access_token_works_only_at_mcp_and_at_its_own_address(helper, owner):
    agent = helper.connect(owner)

    refusal = Agent(agent.secret).refused("whoami")
    assert refusal.status == 401
    assert "only at /mcp" in refusal.message
    assert agent.request("tools/list", headers={"Host": "localhost"}).status_code == 401
    assert agent.request("tools/list", path="/mcp/").status_code == 200


@pytest.mark.parametrize("resource", [None, f"{RESOURCE}/", "HTTP://TESTSERVER:80/mcp"])
def test_a_token_is_bound_to_mcp_however_a_client_spells_that(helper, owner, resource):
    code = answer_in(helper.consent_form(owner, resource=resource).send())["code"]

    helper.exchange(code, resource=resource)
    helper.refresh(resource=resource)

    assert AccessToken.objects.get(source_refresh_token__isnull=False).resource == [RESOURCE]


def test_another_resource_is_refused_at_every_step(helper, owner):
    code = helper.code(owner)
    for resource in OTHER_RESOURCES:
        assert answer_in(helper.ask(owner, resource=resource))["error"] == "invalid_target"
        assert error_of(helper.exchange(code, resource=resource)) == "invalid_target"
    helper.exchange(code)
    for resource in OTHER_RESOURCES:
        assert error_of(helper.refresh(resource=resource)) == "invalid_target"
    assert helper.refresh().status_code == 200


def test_a_code_needs_its_own_verifier_redirect_and_client(helper, owner):
    code = helper.code(owner)

    for changes, error in [
        ({"code_verifier": "another-verifier-that-is-long-enough-for-the-rule"}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "http://127.0.0.1:8788/callback"}, "invalid_request"),
        ({"client_id": OAuthClient.register().client_id}, "invalid_grant"),
        ({"client_id": "unknown"}, "invalid_client"),
    ]:
        assert error_of(helper.exchange(code, **changes)) == error, changes

    assert not RefreshToken.objects.exists()
    assert helper.exchange(code).status_code == 200


def test_a_reused_code_is_refused_and_ends_the_agent(helper, owner, rows):
    code = helper.code(owner)
    helper.exchange(code)

    assert error_of(helper.exchange(code, code_verifier="a guess")) == "invalid_grant"
    assert works(helper.agent), "Someone who only saw the code must not be able to end it."
    assert error_of(helper.exchange(code)) == "invalid_grant"

    assert not works(helper.agent)
    assert rows("token.revoked")[0]["data"]["reason"] == "oauth_replayed"


def test_a_reused_refresh_token_is_refused_and_ends_the_agent(helper, owner, rows):
    helper.connect(owner)
    used = helper.tokens["refresh_token"]
    helper.refresh()

    stranger = OAuthClient.register().client_id
    assert error_of(helper.refresh(client_id=stranger)) == "invalid_grant"
    assert works(helper.agent)
    assert error_of(helper.refresh(refresh_token=used)) == "invalid_grant"

    assert not works(helper.agent)
    assert error_of(helper.refresh()) == "invalid_grant"
    assert [row["data"]["reason"] for row in rows("token.revoked")] == ["oauth_replayed"]


@pytest.mark.parametrize("step", ["code", "refresh"])
def test_of_two_exchanges_at_once_only_one_counts(transactional_db, helper, owner, step):
    code, together = helper.code(owner), Barrier(2)
    if step == "refresh":
        helper.exchange(code)
    tokens = helper.tokens

    def send(_):
        twin = OAuthClient(helper.client_id)
        twin.tokens = tokens
        together.wait()
        reply = twin.exchange(code) if step == "code" else twin.refresh()
        connection.close()
        return reply.status_code

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(send, range(2))) == [200, 400]


@pytest.mark.parametrize("ending", ["revoked", "removed", "deactivated"])
def test_no_code_or_token_outlasts_its_agent_or_member(helper, owner, org_admin, ending):
    agent = helper.connect(owner)
    waiting = helper.code(owner)

    if ending == "revoked":
        for token in Token.objects.all():
            revoke_token(actor=org_admin.actor, token=token)
    elif ending == "removed":
        remove_member(actor=org_admin.actor, membership=owner.membership)
    else:
        owner.user.is_active = False
        owner.user.save()

    refusal = agent.request("tools/list")
    assert refusal.status_code == 401
    assert 'error="invalid_token"' in refusal.headers["WWW-Authenticate"]
    assert error_of(helper.refresh()) == "invalid_grant"
    assert error_of(helper.exchange(waiting)) == "invalid_grant"


def test_codes_and_tokens_expire(helper, owner):
    agent, now = helper.connect(owner), timezone.now()
    waiting = helper.code(owner)
    Grant.objects.update(expires=now)
    AccessToken.objects.update(expires=now)

    assert error_of(helper.exchange(waiting)) == "invalid_grant"
    assert "expired" in agent.refused("whoami").message
    assert helper.refresh().status_code == 200
    assert works(helper.agent)

    AccessToken.objects.update(expires=now - timedelta(days=90))
    assert error_of(helper.refresh()) == "invalid_grant"


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_client_that_signs_out_ends_its_agent(helper, owner, rows, kind):
    agent = helper.connect(owner)
    token = {"token": helper.tokens[kind]}

    OAuthClient.register().post("/oauth/revoke", token)
    assert works(agent)
    assert helper.post("/oauth/revoke", token).status_code == 200

    assert not works(agent)
    assert rows("token.revoked")[0]["data"]["reason"] == "oauth_signed_out"


def test_a_read_only_client_is_told_which_scope_it_lacks(helper, owner):
    agent = helper.connect(owner, scope="read")
    write = {"name": "create_note", "arguments": {"body": "No."}}

    refusal = agent.request("tools/call", write)

    assert helper.tokens["scope"] == "read"
    assert refusal.status_code == 403
    assert 'error="insufficient_scope",scope="read write"' in refusal.headers["WWW-Authenticate"]
    assert agent.recall(query="anything")["results"] == []
    assert error_of(helper.refresh(scope="read write")) == "invalid_scope"
    assert helper.refresh(scope="read offline_access").json()["scope"] == "read"
    pasted = McpAgent(owner.agent(scope=Scope.READ).secret)
    assert pasted.request("tools/call", write).json()["result"]["isError"]


def test_a_client_with_a_secret_must_send_it(owner):
    helper = OAuthClient.register(token_endpoint_auth_method=None)
    code = helper.code(owner)
    pair = f"{helper.client_id}:{helper.registration['client_secret']}"

    assert helper.registration["client_secret_expires_at"] == 0
    for secret in (None, "wrong"):
        assert error_of(helper.exchange(code, client_secret=secret)) == "invalid_client"
    basic = {"Authorization": f"Basic {b64encode(pair.encode()).decode()}"}
    assert helper.exchange(code, client_id=None, headers=basic).status_code == 200


def test_other_grants_and_malformed_requests_get_an_error_and_lose_nothing(helper, owner, client):
    code = helper.code(owner)
    device = "urn:ietf:params:oauth:grant-type:device_code"

    for changes in [
        *({"grant_type": each} for each in ("password", "client_credentials", "openid", device)),
        *({name: "a\0b"} for name in ("code", "client_id", "code_verifier", "redirect_uri")),
        {"grant_type": None},
        {"client_id": "https://["},
        {"headers": {"Authorization": "Basic é"}},
        {"headers": {"Authorization": "Basic AAA6AA=="}},
    ]:
        assert error_of(helper.exchange(**{"code": code} | changes)), changes
    for path in ("/oauth/token", "/oauth/revoke"):
        assert error_of(client.post(f"{path}?code={code}&%zz"))
        assert error_of(client.post(path, {"code": code}, "application/json"))

    assert helper.exchange(code, refresh_token_instance="x", agent="x").status_code == 200


def test_a_database_fault_costs_no_refresh_token_and_logs_none(helper, owner, monkeypatch, caplog):
    helper.connect(owner)

    def fail(*_, **__):
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr("memory.oauth.protocol.Validator._create_refresh_token", fail)
        assert helper.refresh().status_code == 503

    assert "database failed" in caplog.text
    assert helper.tokens["refresh_token"] not in caplog.text
    assert helper.refresh().status_code == 200


def test_a_pasted_token_takes_no_further_query(owner, helper, django_assert_num_queries):
    for agent, queries in [(McpAgent(owner.agent().secret), 1), (helper.connect(owner), 2)]:
        assert works(agent)
        with django_assert_num_queries(queries):
            assert works(agent)
