"""Verification's time and memory, and the cost of a checkpoint and a receipt, as a chain grows.

Run it with `python -m benchmarks.chain [--rows 100000 1000000]`. It uses a temporary SQLite
database. One row in twenty writes a note, whose revision is verified too; the rest are recalls.
"""

import argparse
import hashlib
import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median

import django

GOAL_RATIO = 5
ROWS_A_CHECKPOINT = 100


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20


def read_parse_and_hash() -> None:
    """The least that any verifier must do, through the bare database driver."""
    from django.db import connection

    for (row,) in connection.connection.execute("SELECT row FROM audit_entry ORDER BY log_id, seq"):
        json.loads(row)
        hashlib.sha256(b"\x00" + row.encode()).digest()


def measure(sizes: list[int]) -> None:
    from audit.inclusion import receipt_for
    from audit.models import Entry
    from audit.signing import sign_checkpoint
    from audit.verification import verify_chain
    from benchmarks.chain_data import ChainFiller

    filler = ChainFiller()

    def verify() -> None:
        if fault := verify_chain(filler.log_id).fault:
            raise fault

    def time_checkpoint() -> float:
        filler.fill(to=filler.size + ROWS_A_CHECKPOINT)
        return seconds(lambda: sign_checkpoint(filler.log_id))

    def time_receipt(seq: int) -> float:
        return seconds(lambda: receipt_for(Entry.objects.get(log_id=filler.log_id, seq=seq)))

    print("     rows  floor s  verify s  ratio (goal)  µs/row  peak MB  checkpoint ms  receipt ms")
    for size in sorted(sizes):
        filler.fill(to=size - 5 * ROWS_A_CHECKPOINT)
        sign_checkpoint(filler.log_id)
        checkpoint = median(time_checkpoint() for _ in range(5))
        receipt = median(map(time_receipt, range(0, size, size // 20)))
        floor, verifying = seconds(read_parse_and_hash), seconds(verify)
        print(
            f"{filler.size:9,} {floor:8.2f} {verifying:9.2f} {verifying / floor:6.1f} "
            f"(≤ {GOAL_RATIO}) {verifying / filler.size * 1e6:8.1f} {peak_megabytes():8.0f} "
            f"{checkpoint * 1000:14.1f} {receipt * 1000:11.1f}",
            flush=True,
        )
    print("Goal: the last four columns stay level as the chain grows.")
    print(f"The floor reads, parses and hashes. A checkpoint adds {ROWS_A_CHECKPOINT} rows.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    sizes = parser.parse_args().rows
    if min(sizes) < 1000:
        parser.error("--rows takes 1000 or more")
    with tempfile.TemporaryDirectory(prefix="heartwood-benchmark-") as folder:
        for name in ("DATABASE_URL", "HEARTWOOD_KEY_DIR", "HEARTWOOD_CHECKPOINT_DIR", "REDIS_URL"):
            os.environ.pop(name, None)
        os.environ.update(DJANGO_SETTINGS_MODULE="heartwood.settings", HEARTWOOD_DATA_DIR=folder)
        django.setup()
        measure(sizes)


if __name__ == "__main__":
    main()
