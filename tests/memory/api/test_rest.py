"""What is particular to the REST front."""

import json

import pytest
from django.db import OperationalError
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema

from memory.models import Note
from memory.tools.registry import TOOLS


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        (b"{", "not valid JSON"),
        (b"[]", "JSON object"),
        (b'{"body": "\xff"}', "UTF-8"),
        (b'{"body": NaN}', "NaN"),
        (b'{"body": 1' + b"0" * 5000 + b"}", "not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (rb'{"body": "\ud83d"}', "surrogate"),
        (rb'{"body": "x", "tags": ["\ud83d"]}', "surrogate"),
        (rb'{"body": "x", "\ud83d\u0000": 1}', "Unknown argument"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_request_is_a_400(agent, body, hint):
    response = agent.post("create_note", body)

    assert response.status_code == 400
    assert hint in response.json()["error"]["message"]
    assert not Note.objects.exists()


def test_the_body_is_json_whatever_the_headers_say(agent, client):
    headers = agent.headers | {"Accept": "text/html"}

    for content_type in ("application/x-www-form-urlencoded", "text/plain; charset=latin-1"):
        response = client.post(
            "/api/v1/tools/search", '{"query": "x"}', content_type, headers=headers
        )
        assert response.json()["evidence"] == "missing"
    assert agent.post("whoami", "").status_code == 200


def test_every_error_has_the_same_envelope(agent, client):
    responses = {
        401: client.post("/api/v1/tools/whoami"),
        404: agent.post("recal", "{}"),
        405: client.get("/api/v1/tools/whoami", headers=agent.headers),
        413: agent.post("create_note", " " * (16 * 1024 * 1024 + 1)),
    }

    for status, response in responses.items():
        assert response.status_code == status
        assert list(response.json()["error"]) == ["code", "message", "fields"]
    assert responses[401]["WWW-Authenticate"] == "Bearer"
    assert "Did you mean recall?" in responses[404].json()["error"]["message"]


def test_a_console_session_is_no_token(owner):
    assert owner.console().post("/api/v1/tools/whoami").status_code == 401


def test_without_its_chain_row_an_action_fails_whole(agent, monkeypatch, caplog):
    def disk_full(*args, **kwargs):
        raise OperationalError("could not store 'marker'")

    monkeypatch.setattr("audit.proof.rows.row_hash", disk_full)

    assert agent.refused("create_note", body="marker").status == 503
    assert agent.refused("recall", query="marker").status == 503
    assert not Note.objects.exists()
    assert "marker" not in caplog.text


@pytest.mark.any_database
def test_the_schema_is_valid_and_has_every_tool(client):
    generator = SchemaGenerator()
    validate_schema(generator.get_schema(public=True))

    schema = json.loads(client.get("/api/v1/schema").content)

    assert set(schema["paths"]) == {f"/api/v1/tools/{name}" for name in TOOLS}
