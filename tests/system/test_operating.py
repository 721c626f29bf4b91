"""What an operator does: check, watch, put a proxy in front, and move to PostgreSQL."""

import io
import logging
import uuid
from datetime import timedelta

import httpx2
import pytest
from django.core.management import call_command
from django.core.management.base import SystemCheckError
from django.utils import timezone

from audit.models.retrieval import Capture
from heartwood.logs import TextFreeFormatter
from tests.support.agents import HttpAgent
from tests.support.people import PASSWORD
from tests.support.processes import eventually, free_port
from tests.support.replies import ids, write
from tests.support.services import Postgres, running

pytestmark = pytest.mark.any_database


def test_a_move_to_postgresql_keeps_everything_and_passes_the_deploy_check(fresh, redis):
    server = fresh.serve(command="quickstart")
    secret = server.output.split("Token:")[1].split()[0]
    agent = HttpAgent(secret, server.url)
    old = write(
        agent, "Größe\t重试 \\N 🙂 is 3", tags=["a"], occurred_at="2026-01-01T00:00:00.123456Z"
    )
    keyed = {"body": "The retry limit is 5", "supersedes": [old], "idempotency_key": "k"}
    new = agent.create_note(**keyed)
    before = agent.recall(query="retry limit")
    opened = agent.get_note(note_id=old)

    with running(Postgres, durable=True) as postgres:
        production = {
            "DATABASE_URL": postgres.url(),
            "REDIS_URL": redis.url,
            "HEARTWOOD_PUBLIC_URL": "https://memory.example",
        }
        too_soon = fresh.manage("copy_from_sqlite", check=False, **production)
        assert "Stop every server" in too_soon.stderr
        server.stop()
        fresh.manage("checkpoint")

        assert "default: verified" in fresh.manage("copy_from_sqlite", **production).stdout
        assert "in use" in fresh.manage("copy_from_sqlite", check=False, **production).stderr
        fresh.manage("check", "--deploy", "--fail-level=WARNING", **production)

        moved = fresh.serve(**production)
        agent = HttpAgent(secret, moved.url)
        assert agent.post("whoami", "").status_code == 301
        agent.http.headers.update({"X-Forwarded-Proto": "https", "Host": "memory.example"})
        assert agent.recall(query="retry limit")["results"] == before["results"]
        assert agent.get_note(note_id=old) == opened
        assert agent.create_note(**keyed) == new
        assert ids(agent.search(query="aquarium")) != [write(agent, "aquarium")]
        assert "Secure" in agent.http.get("/console/login/").headers["Set-Cookie"]
        fresh.manage("checkpoint", **production)
        fresh.manage("verify_chain", **production)

        def health():
            return httpx2.get(f"{moved.url}/healthz", timeout=60, trust_env=False)

        redis.kill()
        assert (health().status_code, health().json()["checks"]["broker"]) == (200, "degraded")
        postgres.stop()
        assert health().status_code == 503
        postgres.start()
        eventually(lambda: health().status_code == 200, "the server to reconnect")
        moved.kill()


def test_the_deploy_check_names_each_wrong_setting(settings, tmp_path, monkeypatch):
    def deploy_check():
        call_command("check", deploy=True, fail_level="WARNING", stdout=io.StringIO())

    settings.ALLOWED_HOSTS = ["localhost"]
    deploy_check()
    settings.ALLOWED_HOSTS = ["memory.example"]
    settings.REDIS_URL = f"redis://127.0.0.1:{free_port()}"
    settings.EMBEDDING_MODEL = settings.READER_MODEL = str(tmp_path)
    settings.KEY_DIR = tmp_path
    (tmp_path / "audit.key").touch()
    (tmp_path / "audit.key").chmod(0o644)
    monkeypatch.setenv("HEARTWOOD_RETREIVAL_AUDIT", "off")

    with pytest.raises(SystemCheckError) as failure:
        deploy_check()

    for name in ("PUBLIC_URL", "MODEL", "READER", "KEY_DIR", "RETRIEVAL_AUDIT"):
        assert f"HEARTWOOD_{name}" in str(failure.value)
    assert "REDIS_URL" in str(failure.value)


def test_only_operators_see_the_system_page_and_its_backlog(owner, org_admin, agent):
    owner.user.is_superuser = True
    owner.user.save()
    agent.create_notes(notes=[{"body": "marker"}] * 3)
    agent.recall(query="marker")
    Capture.objects.update(time=timezone.now() - timedelta(minutes=5))

    response = owner.console().get("/console/system/")

    assert (response.context["waiting_passages"], response.context["waiting_lines"]) == (3, 1)
    assert "Is a worker running?" in response.text
    assert "Is a worker running?" in owner.console().get("/console/").text
    assert "marker" not in response.text
    assert org_admin.console().get("/console/system/").status_code == 403


def test_a_logged_exception_keeps_its_place_and_class_but_not_its_words():
    words = uuid.uuid4().hex
    try:
        try:
            int(words)
        except ValueError as error:
            raise KeyError(words) from error
    except KeyError as error:
        record = logging.makeLogRecord({"msg": "It failed.", "exc_info": (KeyError, error, None)})

    line = TextFreeFormatter().format(record)

    assert all(part in line for part in ("It failed.", "ValueError", "KeyError", __file__))
    assert words not in line


def test_behind_a_proxy_the_throttle_counts_each_client_apart(live, owner):
    with httpx2.Client(base_url=live.serve().url, trust_env=False, timeout=120) as proxy:

        def attempt(password, forwarded_for):
            proxy.cookies.clear()
            token = proxy.get("/console/login/").cookies["csrftoken"]
            fields = {"username": "owner", "password": password, "csrfmiddlewaretoken": token}
            headers = {"X-Forwarded-For": forwarded_for}
            return proxy.post("/console/login/", data=fields, headers=headers).status_code

        # What a client writes into the header itself comes first, and is not believed.
        guesses = [attempt("wrong", f"198.51.100.{number}, 192.0.2.1") for number in range(5)]

        assert guesses == [200, 200, 200, 200, 429]
        assert attempt(PASSWORD, "192.0.2.2") == 302
