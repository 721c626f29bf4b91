"""An independent implementation, Go's sumdb packages, judges what a real chain produces."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from audit.chain import tree
from audit.chain.inclusion import receipt_for
from audit.chain.signing import sign_checkpoint
from audit.proof import merkle
from audit.proof.signed_notes import SigningKey, from_base64, to_base64
from tests.audit.chain.chains import entries, grow, run
from tests.support.services import NotInstalled, find_program

pytestmark = pytest.mark.any_database

DEBIAN_GOPATH = Path("/usr/share/gocode")


def ask_go(cases, folder):
    if not (DEBIAN_GOPATH / "src/golang.org/x/mod/sumdb").is_dir():
        raise NotInstalled("golang-golang-x-mod-dev is not installed")
    offline = {"GO111MODULE": "off", "GOPATH": str(DEBIAN_GOPATH), "GOCACHE": str(folder)}
    done = subprocess.run(
        [find_program("go"), "run", Path(__file__).parent / "go/driver.go"],
        input="\n".join(map(json.dumps, cases)),
        env=os.environ | offline | {"CGO_ENABLED": "0"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def flipped(encoded, position=0):
    data = bytearray(from_base64(encoded))
    data[position] ^= 1
    return to_base64(data)


def alterations(case):
    proof = case["proof"]
    for position, digest in enumerate(proof):
        yield {"proof": [*proof[:position], flipped(digest), *proof[position + 1 :]]}
    if "row" in case:
        yield {"row": case["row"] + " "}
        yield {"seq": case["seq"] ^ 1}
    origin, size, root, _, signature_line, _ = case["checkpoint"].split("\n")
    signature = signature_line.split()[-1]
    for old, new in [(root, flipped(root)), (signature, flipped(signature, -1))]:
        yield {"checkpoint": case["checkpoint"].replace(old, new)}
    yield {"checkpoint": case["checkpoint"].replace(f"\n{size}\n", f"\n{size}0\n")}
    yield {"key": str(SigningKey.generate(origin.split("/")[0]).verifier)}


def test_go_accepts_our_signatures_and_proofs_and_rejects_altered_ones(acme, tmp_path):
    key = run("audit_key").strip()
    checkpoints, cases = [], []
    for size in [1, 2, 7, 16, 17, 48, 64, 101]:
        grow(acme, to=size)
        newest = sign_checkpoint(acme.id)
        checkpoints.append(newest)
        cases += [receipt_for(entry).as_json() | {"key": key} for entry in entries(acme)[::3]]
        for older in checkpoints:
            proof = tree.hashes_of(acme.id, merkle.consistency_path(older.size, size))
            notes = {"older": older.note, "checkpoint": newest.note}
            cases.append({"key": key, "proof": list(map(to_base64, proof))} | notes)
    altered = [case | change for case in cases for change in alterations(case)]

    answers = ask_go(cases + altered, tmp_path)

    assert len(answers) == len(cases) + len(altered)
    assert set(answers[: len(cases)]) == {"ok"}
    assert "ok" not in answers[len(cases) :]
