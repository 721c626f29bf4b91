"""What holds on every route, whichever are added."""

import json

import pytest
from django.db import OperationalError, transaction

from audit.models import Entry
from tests.support.managers import Manager


@pytest.fixture
def try_all(operations, names, bodies):
    """Yields each route's reply and the rows that it added, and then undoes what it did."""

    def send_each(caller):
        for method, path in operations:
            before, last = transaction.savepoint(), Entry.objects.latest("id").id
            body = json.dumps(bodies.get((method, path), {}))
            response = caller.send(method, path.format(**names), body)
            added = [entry.content for entry in Entry.objects.filter(id__gt=last)]
            transaction.savepoint_rollback(before)
            yield method, path, response, added

    return send_each


def test_each_change_is_recorded_with_its_key_and_no_reply_holds_a_members_words(
    try_all, manager, org_admin, run_background
):
    run_background()

    for method, path, response, added in try_all(manager):
        assert response.status_code < 300, (method, path, response.text)
        assert response["Cache-Control"] == "no-store"
        assert "marker" not in response.text
        changes = method != "GET" and path != "erasures/preview"
        assert bool(added) == (changes or "end-users" in path), (method, path)
        assert "customer-1" not in str(added)
        for row in added:
            if path.endswith("{end_user}") and method == "GET":
                assert row["actor"].pop("end_user_id")
            assert row["actor"] == {
                "kind": "person",
                "user_id": str(org_admin.user.id),
                "token_id": None,
                "agent": None,
                "admin_key_id": str(manager.key.id),
                "admin_key": "script",
            }


def test_a_read_only_key_only_reads(try_all, org_admin):
    reader = org_admin.admin_key("reader", is_read_only=True)

    for method, path, response, added in try_all(reader):
        assert response.status_code == (200 if method == "GET" else 403), path
        assert all(row["event"].startswith("read.") for row in added)


def test_not_even_an_admins_token_or_session_is_a_key(try_all, org_admin):
    for secret in (org_admin.agent().secret, "", "hw_admin_unknown"):
        for _, path, response, added in try_all(Manager(secret)):
            assert (response.status_code, added) == (401, []), path
            assert response["WWW-Authenticate"] == "Bearer"
    assert org_admin.console().get("/api/v1/admin/members").status_code == 401


def test_another_organizations_key_reaches_nothing(try_all, outsider, acme, owner, names):
    ours = [*names.values(), str(owner.user.id), str(acme.id)]

    for method, path, response, added in try_all(outsider.admin_key()):
        assert all(row["log"] != str(acme.id) for row in added)
        if "{" in path:
            assert response.status_code == 404, (method, path)
        elif method == "GET":
            assert not [each for each in ours if f'{each}"' in response.text], path


def test_an_unknown_parameter_is_never_ignored(operations, names, bodies, manager):
    for method, path in operations:
        body = bodies.get((method, path), {})
        assert manager.refused(method, f"{path.format(**names)}?dry=1", **body).status == 400
        if body:
            assert "dry" in manager.refused(method, path.format(**names), **body, dry=1).fields


def test_every_error_has_the_shape_of_the_tools(manager, agent, settings, monkeypatch):
    responses = [
        (400, manager.send("POST", "spaces", "{")),
        (400, manager.send("GET", "members?cursor=cD0x")),
        (400, manager.send("GET", "members/a%00")),
        (400, manager.send("GET", "members?" + "a=1&" * 1001)),
        (404, manager.send("GET", "members/")),
        (404, manager.send("GET", "tokens/not-an-id")),
        (405, manager.send("POST", "tokens", "{}")),
        (405, manager.send("OPTIONS", "members")),
        (409, manager.send("DELETE", "members/org-admin")),
        (413, manager.send("POST", "spaces", " " * 65_537)),
    ]

    def down(*args, **kwargs):
        raise OperationalError

    monkeypatch.setattr("audit.proof.rows.row_hash", down)
    responses.append((503, manager.send("POST", "spaces", '{"slug": "ops"}')))

    for status, response in responses:
        assert response.status_code == status, response.text
        assert list(response.json()["error"]) == ["code", "message", "fields"]
    assert manager.get("spaces")["results"] == []
