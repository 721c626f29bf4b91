"""The Chain page, Home, System and `/healthz` tell one story."""

import shutil
from datetime import timedelta

import pytest

from audit.chain import health, verification_runs
from audit.chain.signing import KEY_FILE
from audit.tasks import sign_checkpoints
from memory.models import Revision
from tests.audit.chain.chains import cut, entries, failure, grow, run
from tests.support.health import as_operator, state_of
from tests.support.pages import words

FAILED, OVERDUE = "The chain failed verification", "A checkpoint is overdue"
UNSIGNED = "The chain is not being signed"
VERIFY = "/console/chain/verify/"


@pytest.fixture
def admin(org_admin):
    return org_admin.console()


@pytest.fixture
def alerts(admin, outsider):
    operator = as_operator(outsider)

    def look():
        home, page = (
            {each for each in (FAILED, OVERDUE, UNSIGNED) if each in words(admin.get(path))}
            for path in ("/console/", "/console/chain/")
        )
        assert home == page
        assert state_of("chain", "Chains", operator) == ("degraded" if page else "ok")
        return page

    return look


def test_a_failure_outlives_its_alert_file_until_any_verification_passes(
    acme, admin, alerts, settings
):
    genuine = entries(acme).first()
    entries(acme).filter(seq=0).update(row="{}")
    admin.post(VERIFY)
    shutil.rmtree(settings.CHECKPOINT_DIR / "alerts")
    assert alerts() == {FAILED}

    genuine.save()
    run("verify_chain")
    assert alerts() == set()
    assert "Verified just now" in words(admin.get("/console/chain/"))


def test_asking_again_does_not_clear_a_failure(acme, admin, alerts, settings, monkeypatch):
    entries(acme).filter(seq=0).update(row="{}")
    failure("verify_chain")
    shutil.rmtree(settings.CHECKPOINT_DIR / "alerts")
    monkeypatch.setattr(verification_runs, "ROWS_VERIFIED_AT_ONCE", 0)

    assert "Waiting for a background worker" in words(admin.post(VERIFY, follow=True))
    assert alerts() == {FAILED}


@pytest.mark.parametrize("a_note_was_changed", [False, True])
def test_a_gap_excuses_lost_rows_and_nothing_else(acme, agent, admin, alerts, a_note_was_changed):
    agent.create_note(body="Deploys are frozen on Fridays.")
    grow(acme, to=20)
    sign_checkpoints.drain()
    cut(acme, to=15)
    if a_note_was_changed:
        Revision.objects.update(body="Deploys are welcome on Fridays.")
    sign_checkpoints.drain()
    admin.post(VERIFY)
    assert alerts() == {FAILED, UNSIGNED}

    said = run("accept_gap", "acme", "--yes")

    assert ("verification failed" in said) == a_note_was_changed
    assert alerts() == ({FAILED} if a_note_was_changed else set())


def test_nothing_signs_the_chain(alerts, monkeypatch):
    assert alerts() == set()
    monkeypatch.setattr(health, "OVERDUE_AFTER", timedelta(0))
    assert alerts() == {OVERDUE}
    sign_checkpoints.drain()
    assert alerts() == set()


def test_many_chains_are_scanned_only_now_and_then_but_a_failure_shows_at_once(
    acme, client, monkeypatch
):
    def warnings(*, at):
        monkeypatch.setattr(health, "monotonic", lambda: at)
        return " ".join(client.get("/healthz").json()["warnings"])

    monkeypatch.setattr(health, "_overdue_scan", health.OverdueScan())
    monkeypatch.setattr(health, "CHAINS_SCANNED_A_SECOND", 1)
    assert OVERDUE not in warnings(at=0)
    monkeypatch.setattr(health, "OVERDUE_AFTER", timedelta(0))
    assert OVERDUE not in warnings(at=0.5)
    assert OVERDUE in warnings(at=1)

    entries(acme).filter(seq=0).update(row="{}")
    failure("verify_chain")
    assert "failed its checks" in warnings(at=1)


def test_a_damaged_key(admin, alerts, settings, tmp_path):
    settings.KEY_DIR = tmp_path
    (tmp_path / KEY_FILE).write_text("garbage")

    admin.post(VERIFY)
    assert alerts() == {FAILED}
    sign_checkpoints.drain()
    assert alerts() == {FAILED, UNSIGNED}
