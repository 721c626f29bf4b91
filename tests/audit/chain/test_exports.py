import hashlib
import json
import os
import random

import pytest

from audit.chain.inclusion import receipt_for
from audit.chain.signing import sign_checkpoint, signing_key
from audit.proof import exports
from audit.proof.signed_notes import SigningKey
from memory.accounts.organizations import create_organization
from tests.audit.chain.chains import cut, entries, failure, grow, run

JUNK = [b"\x00", b"\xff", b"\n", b"\r", b" ", b'"', b"{", b"[" * 5000, b"9" * 5000, b"\\ud800"]


@pytest.fixture
def key():
    return run("audit_key").strip()


@pytest.fixture
def export(acme, tmp_path):
    grow(acme, to=20)
    run("export_audit", "acme", tmp_path / "export")
    return tmp_path / "export"


def mutate(content, chance):
    """Damage a file in one of the ways that a transfer, an editor or a forger might."""
    here, there = sorted(chance.sample(range(len(content)), 2))
    lines = content.splitlines(keepends=True)
    line = chance.randrange(len(lines))
    flipped = bytes([content[here] ^ 1 << chance.randrange(8)])
    return chance.choice(
        [
            content[:here],
            content[:here] + content[there:],
            content[:here] + flipped + content[here + 1 :],
            content[:here] + chance.choice(JUNK) + content[here:],
            content + chance.choice(JUNK),
            b"".join(lines[:line]),
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join(chance.sample(lines, len(lines))),
            chance.randbytes(there),
        ]
    )


def test_an_export_has_the_documented_format(acme, export):
    lines = (export / "entries.jsonl").read_bytes().splitlines()

    previous = "0" * 64
    for seq, line in enumerate(lines):
        assert (json.loads(line)["seq"], json.loads(line)["prev"]) == (seq, previous)
        previous = hashlib.sha256(b"\x00" + line).hexdigest()
    assert json.loads(lines[-1])["event"] == "chain.exported"
    assert (export / "checkpoint").read_text().split("\n")[:2] == [
        f"{signing_key().name}/{acme.id}/1",
        str(len(lines)),
    ]
    assert {path.name for path in export.iterdir()} == {"entries.jsonl", "checkpoint"}


def test_an_export_neither_replaces_an_earlier_one_nor_holds_an_edited_row(acme, export, tmp_path):
    assert "holds an export already" in failure("export_audit", "acme", export)

    entries(acme).filter(seq=2).update(row="{}")
    assert "Nothing was exported. Row 2" in failure("export_audit", "acme", tmp_path / "second")
    assert not any((tmp_path / "second").iterdir())
    assert entries(acme).filter(event="chain.exported").count() == 1


@pytest.mark.any_database
def test_verifying_needs_no_database_or_data_folder(acme, export, key, fresh, tmp_path):
    receipt = tmp_path / "receipt.json"
    receipt.write_text(json.dumps(receipt_for(entries(acme)[7]).as_json()))

    assert "Verified 21 rows" in fresh.manage("verify_export", export, "--key", key).stdout
    assert "Verified row 7" in fresh.manage("verify_receipt", receipt, "--key", key).stdout
    assert not fresh.data_dir.exists()


@pytest.mark.any_database
class TestTheVerifier:
    def test_takes_only_the_given_key(self, export, key):
        namesake = SigningKey.generate(signing_key().name)

        for bad_key, saying in [
            (namesake.verifier, "is not signed by the key"),
            (namesake.reveal(), "private signing key"),
            (key[:-4], "not a verifier key"),
            ("", "not a verifier key"),
        ]:
            assert saying in failure("verify_export", export, "--key", bad_key)

    def test_ignores_a_witness_signature(self, export, key):
        note = (export / "checkpoint").read_text()
        cosigned = SigningKey.generate("witness").sign(note.split("\n\n")[0] + "\n")
        (export / "checkpoint").write_text(note + cosigned.split("\n\n")[1])

        assert "Verified 21 rows" in run("verify_export", export, "--key", key)

    def test_checks_against_an_older_checkpoint(self, acme, export, key, tmp_path):
        kept = ["--key", key, "--checkpoint", export / "checkpoint"]
        run("export_audit", "acme", tmp_path / "later")
        assert "older checkpoint's 21 rows" in run("verify_export", tmp_path / "later", *kept)

        cut(acme, to=10)
        run("accept_gap", "acme", "--yes")
        run("export_audit", "acme", tmp_path / "short")
        grow(acme, to=30)
        run("export_audit", "acme", tmp_path / "regrown")
        assert "Row 10 records a gap" in run("verify_export", tmp_path / "short", "--key", key)
        assert "has 12 rows, but the older" in failure("verify_export", tmp_path / "short", *kept)
        assert "does not begin with" in failure("verify_export", tmp_path / "regrown", *kept)

        (export / "checkpoint").write_text(sign_checkpoint(create_organization(slug="b").id).note)
        assert "another organization" in failure("verify_export", tmp_path / "later", *kept)

    def test_refuses_rows_beyond_the_checkpoint(self, acme, export, key):
        grow(acme, to=22)
        with (export / "entries.jsonl").open("a") as file:
            file.write(entries(acme).last().row + "\n")

        assert "Row 21 comes after" in failure("verify_export", export, "--key", key)

    @pytest.mark.parametrize("name", ["entries.jsonl", "checkpoint"])
    def test_refuses_what_is_missing_endless_or_oversized(self, export, key, name):
        path = export / name
        path.unlink()
        assert "is missing" in failure("verify_export", export, "--key", key)

        os.mkfifo(path)
        assert "is not a file" in failure("verify_export", export, "--key", key)

        path.unlink()
        with path.open("wb") as sparse:
            sparse.truncate(100 * exports.MAX_ROW_BYTES)
        assert "too large" in failure("verify_export", export, "--key", key)
        assert "is not a folder" in failure("verify_export", path, "--key", key)
        path.unlink()

    @pytest.mark.parametrize("name", ["entries.jsonl", "checkpoint"])
    def test_fails_clearly_on_generated_damage(self, export, key, name):
        chance, original = random.Random(6962), (export / name).read_bytes()
        for _ in range(400):
            if (damaged := mutate(original, chance)) != original:
                (export / name).write_bytes(damaged)
                assert len(failure("verify_export", export, "--key", key)) < 300

    def test_fails_clearly_on_damaged_receipts(self, acme, export, key, tmp_path):
        receipt, path = receipt_for(entries(acme)[7]).as_json(), tmp_path / "receipt.json"
        wrong_values = [None, True, -1, 6, 2**70, 1.5, "", "\ud800", [], [1], ["AAAA"], {}]
        for damaged in [receipt | {name: value} for name in receipt for value in wrong_values]:
            path.write_text(json.dumps(damaged))
            failure("verify_receipt", path, "--key", key)

        chance, original = random.Random(6962), json.dumps(receipt).encode()
        for _ in range(300):
            path.write_bytes(damaged := mutate(original, chance))
            if not _means_the_same(damaged, receipt):
                failure("verify_receipt", path, "--key", key)


def _means_the_same(content, receipt):
    try:
        return json.loads(content) == receipt
    except (ValueError, RecursionError):
        return False
