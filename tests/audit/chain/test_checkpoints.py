import shutil
import stat
import subprocess
import sys

import pytest
from django.db import transaction

from audit.chain import stream
from audit.chain.hashed_rows import hashed_rows
from audit.chain.inclusion import Standing, receipt_for, standing_of
from audit.chain.signing import KEY_FILE, sign_checkpoint, signing_key
from audit.chain.store import CheckpointStore
from audit.chain.verification import verify_chain
from audit.models import Log
from audit.tasks import sign_checkpoints
from heartwood.models import Organization
from memory.accounts.organizations import create_organization
from tests.audit.chain.chains import cut, entries, failure, grow, rewrite, run

APPEND_AND_SIGN = """
import sys, uuid, django
django.setup()
from django.db import transaction
from audit import chain
from audit.chain import signing
from heartwood.actor import Actor
from memory import events

actor = Actor.system(uuid.UUID(sys.argv[1]))
print("ready", flush=True)
sys.stdin.read()
for number in range(1, 61):
    with transaction.atomic():
        chain.append(events.SEARCHED, actor=actor, data={})
    if number % 10 == 0:
        signing.sign_checkpoint(actor.organization_id)
"""


def signed_sizes(organization):
    history = CheckpointStore(organization.id).history(signing_key().verifier)
    return [checkpoint.size for checkpoint in history]


def chain_health(client):
    return client.get("/healthz").json()["checks"]["chain"]


def test_the_sweep_signs_each_minute_but_only_when_there_are_new_rows(acme):
    sign_checkpoints.drain()
    sign_checkpoints.drain()
    grow(acme, to=5)
    sign_checkpoints.drain()

    assert sign_checkpoints.every == 60
    assert signed_sizes(acme) == [1, 5]


def test_the_key_is_private_and_audit_key_prints_only_its_public_half(settings):
    printed = run("audit_key")

    assert printed == run("audit_key") == f"{signing_key().verifier}\n"
    assert stat.S_IMODE((settings.KEY_DIR / KEY_FILE).stat().st_mode) == 0o600


TAMPERINGS = {
    "cut": lambda acme: cut(acme, to=30),
    "cut and regrown to the same size": lambda acme: (cut(acme, to=30), grow(acme, to=32)),
    "cut and regrown beyond": lambda acme: (cut(acme, to=30), grow(acme, to=50)),
    "cut without moving the head": lambda acme: entries(acme).filter(seq=31).delete(),
    "rewritten": lambda acme: rewrite(acme, seq=3),
    "new row edited": lambda acme: (grow(acme, to=35), entries(acme).filter(seq=33).update(row="")),
}


@pytest.mark.parametrize("tamper", TAMPERINGS.values(), ids=TAMPERINGS)
def test_a_tampered_chain_is_never_endorsed(acme, client, tmp_path, tamper):
    # At 32 rows, one stored hash is the root, and would match without a look at the rows.
    grow(acme, to=32)
    sign_checkpoint(acme.id)
    globex = create_organization(slug="globex")
    assert chain_health(client) == "ok"
    tamper(acme)

    sign_checkpoints.drain()

    assert chain_health(client) == "degraded"
    assert "acme" not in client.get("/healthz").text
    assert "acme: No checkpoint was signed" in failure("checkpoint")
    assert "acme: No checkpoint was signed" in failure("checkpoint", "--rebuild")
    assert "No checkpoint was signed" in failure("export_audit", "acme", tmp_path / "export")
    assert not any((tmp_path / "export").iterdir())
    assert (signed_sizes(acme), signed_sizes(globex)) == ([32], [1])


def test_alerts_clear_once_the_chain_is_put_right(acme, client):
    sign_checkpoint(acme.id)
    row = entries(acme).get().row
    entries(acme).update(row="{}")
    failure("checkpoint")
    failure("verify_chain")

    entries(acme).update(row=row)
    run("checkpoint")
    assert chain_health(client) == "degraded"
    run("verify_chain")
    assert chain_health(client) == "ok"


def test_a_lost_checkpoint_folder_is_not_taken_for_a_new_chain(acme, settings):
    sign_checkpoint(acme.id)
    shutil.rmtree(settings.CHECKPOINT_DIR)

    assert "checkpoints are missing" in failure("checkpoint")
    assert "checkpoints are missing" in failure("verify_chain")
    assert "The last checkpoint is lost" in run("accept_gap", "acme", "--yes")
    assert sign_checkpoint(acme.id).generation == 2


def test_an_unusable_checkpoint_folder_shows_in_the_health_check(acme, settings, client):
    settings.CHECKPOINT_DIR.write_text("a file is in the way")

    sign_checkpoints.drain()

    assert chain_health(client) == "degraded"
    assert str(settings.CHECKPOINT_DIR) in failure("checkpoint")


def test_another_key_does_not_carry_on_from_this_ones_checkpoints(acme, settings, tmp_path):
    sign_checkpoint(acme.id)
    settings.KEY_DIR = tmp_path / "other-keys"

    assert "is not signed by the key" in failure("checkpoint")
    assert "is not signed by the key" in failure("verify_chain")
    run("accept_gap", "acme", "--yes")
    assert "verified 2 rows, 0 not yet covered" in run("verify_chain")
    (settings.KEY_DIR / KEY_FILE).write_text("garbage")
    assert "audit.key is damaged" in failure("checkpoint")


def test_rows_that_could_still_be_rolled_back_are_not_signed(acme):
    with pytest.raises(RuntimeError, match="durable"), transaction.atomic():
        sign_checkpoint(acme.id)

    assert signed_sizes(acme) == []


def test_checkpoints_and_receipts_read_only_new_rows(acme, monkeypatch, django_assert_num_queries):
    grow(acme, to=300)
    sign_checkpoint(acme.id)
    grow(acme, to=303)
    ranges, fetch = [], stream._fetch
    monkeypatch.setattr(stream, "_fetch", lambda *args: ranges.append(args[1:]) or fetch(*args))
    entry = entries(acme).get(seq=100)

    sign_checkpoint(acme.id)
    with django_assert_num_queries(3):
        receipt = receipt_for(entry)

    assert ranges == [(300, 303)]
    assert receipt.verify(signing_key().verifier) == entry.content


def test_single_rows_are_signed_unsigned_or_broken(acme):
    grow(acme, to=20)
    sign_checkpoint(acme.id)
    grow(acme, to=26)
    entries(acme).filter(seq__in=[3, 23]).update(row="{}")

    standings = standing_of(
        hashed_rows(acme.id, entries(acme).filter(seq__in=[2, 3, 19, 20, 23, 25]))
    )

    assert standings == {
        **dict.fromkeys([2, 19], Standing.SIGNED),
        **dict.fromkeys([20, 25], Standing.UNSIGNED),
        **dict.fromkeys([3, 23], Standing.BROKEN),
    }
    globex = create_organization(slug="globex")
    sign_checkpoint(globex.id)
    rewrite(globex, seq=0)
    assert standing_of(hashed_rows(globex.id, entries(globex))) == {0: Standing.BROKEN}


def test_a_gap_is_accepted_deliberately_recorded_and_keeps_the_old_evidence(acme, client):
    for size in (10, 40):
        grow(acme, to=size)
        abandoned = sign_checkpoint(acme.id)
    assert "no gap to accept" in failure("accept_gap", "acme", "--yes")
    cut(acme, to=18)
    failure("checkpoint")
    assert "add --yes" in failure("accept_gap", "acme")
    assert entries(acme).count() == 18

    run("accept_gap", "acme", "--yes")

    assert entries(acme).last().content["data"] == {
        "generation": 2,
        "agreed_rows": 10,
        "abandoned_size": 40,
        "abandoned_root": abandoned.root.hex(),
        "organization_deleted": False,
    }
    assert (CheckpointStore(acme.id).folder / "1/checkpoint").read_text() == abandoned.note
    grow(acme, to=45)
    assert sign_checkpoint(acme.id).note.split("\n")[0].endswith(f"/{acme.id}/2")
    assert "Row 18 records a gap" in run("verify_chain")
    assert chain_health(client) == "ok"


def test_damage_cannot_be_accepted_as_a_gap(acme):
    grow(acme, to=10)
    sign_checkpoint(acme.id)
    entries(acme).filter(seq=4).delete()

    assert "damage rather than a gap" in failure("accept_gap", "acme", "--yes")


def test_the_loss_of_a_whole_organization_can_be_accepted(acme, client):
    sign_checkpoint(acme.id)
    entries(acme).delete()
    Log.objects.all().delete()
    Organization.objects.all().delete()
    failure("verify_chain")

    run("accept_gap", "acme", "--yes")

    assert "Row 0 records a gap" in run("verify_chain")
    run("checkpoint")
    assert chain_health(client) == "ok"


def test_four_processes_that_append_and_sign_at_once_never_fork_the_chain(live, acme):
    command = [sys.executable, "-c", APPEND_AND_SIGN, str(acme.id)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen(command, env=live.environ(), **pipes) for _ in range(4)]
    try:
        assert [writer.stdout.readline() for writer in writers] == [b"ready\n"] * 4
        for writer in writers:
            writer.stdin.close()
        while any(writer.poll() is None for writer in writers):
            assert verify_chain(acme.id).fault is None
    finally:
        for writer in writers:
            writer.kill()
            writer.stdout.close()

    assert [writer.wait() for writer in writers] == [0] * 4
    assert "verified 241 rows, 0 not yet covered" in run("verify_chain")
    assert signed_sizes(acme) == sorted(set(signed_sizes(acme)))
