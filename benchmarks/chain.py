"""Verification's time and memory, and the cost of a checkpoint and a receipt, as a chain grows.

Run it with `python -m benchmarks.chain [--rows 100000 1000000]`. It uses a temporary SQLite
database. One row in twenty writes a note, whose revision is verified too; the rest are recalls.
"""

import argparse
import hashlib
import json
import resource
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median

from benchmarks.harness import installation, milliseconds_each, report

GOAL_RATIO = 5
ROWS_A_CHECKPOINT = 100
CHECKPOINTS = 9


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


@dataclass(frozen=True)
class Figures:
    rows: int
    floor_seconds: float
    verify_seconds: float
    peak_mb: float
    checkpoint_ms: float
    receipt_ms: float


def measure(sizes: list[int]) -> Iterator[Figures]:
    from audit.chain.inclusion import receipt_for
    from audit.chain.signing import sign_checkpoint
    from audit.chain.verification import verify_chain
    from audit.models import Entry
    from benchmarks.chain_data import ChainFiller

    filler = ChainFiller()

    def verify() -> None:
        if fault := verify_chain(filler.log_id).fault:
            raise fault

    def time_checkpoint() -> float:
        filler.fill(to=filler.size + ROWS_A_CHECKPOINT)
        return seconds(lambda: sign_checkpoint(filler.log_id)) * 1000

    def fetch_receipt(seq: int) -> None:
        receipt_for(Entry.objects.get(log_id=filler.log_id, seq=seq))

    for size in sizes:
        filler.fill(to=size - CHECKPOINTS * ROWS_A_CHECKPOINT)
        sign_checkpoint(filler.log_id)
        yield Figures(
            rows=size,
            checkpoint_ms=median(time_checkpoint() for _ in range(CHECKPOINTS)),
            receipt_ms=median(milliseconds_each(fetch_receipt, range(0, size, size // 20))),
            floor_seconds=seconds(read_parse_and_hash),
            verify_seconds=seconds(verify),
            peak_mb=peak_megabytes(),
        )


def report_growth(what: str, unit: str, small: float, large: float, *, limit: float) -> bool:
    figure = f"{small:.1f} {unit}, then {large:.1f} {unit}: {large / small:.2f}×"
    return report(what, figure, f"under {limit}×", holds=large / small < limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[100_000, 1_000_000])
    first, last = sizes = parser.parse_args().rows
    if not 1000 <= first <= last - 1000:
        parser.error("--rows takes two sizes that go up by at least 1000")
    with installation():
        small, large = measure(sizes)

    goals = [
        report(
            f"verifying {each.rows:,} rows",
            f"{each.verify_seconds:.1f} s, {each.verify_seconds / each.floor_seconds:.1f}× the "
            f"{each.floor_seconds:.1f} s of reading, parsing and hashing them",
            f"within {GOAL_RATIO}×",
            holds=each.verify_seconds <= GOAL_RATIO * each.floor_seconds,
        )
        for each in (small, large)
    ]
    a_row = [each.verify_seconds / each.rows * 1e6 for each in (small, large)]
    goals += [
        report_growth("verifying, a row", "µs", a_row[0], a_row[1], limit=1.5),
        report_growth("the process's peak memory", "MB", small.peak_mb, large.peak_mb, limit=1.2),
        report_growth(
            f"a checkpoint of {ROWS_A_CHECKPOINT} new rows",
            "ms",
            small.checkpoint_ms,
            large.checkpoint_ms,
            limit=2,
        ),
        report_growth("a receipt", "ms", small.receipt_ms, large.receipt_ms, limit=2),
    ]
    sys.exit(not all(goals))


if __name__ == "__main__":
    main()
