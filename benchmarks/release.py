"""A recall's time against another checkout's, such as a release's, measured in turn.

python -m benchmarks.release CHECKOUT --locomo PATH [--database-urls OURS THEIRS]
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import locomo
from benchmarks.harness import CHECKOUT, Client, manage, milliseconds_each, p95, report, serving

ROUNDS = 3
TURN = 25
SLOWER_AT_MOST = {"normal": 1.1, "careful": 15}


@contextmanager
def client_of(checkout: Path, database_url: str, spaces: list[str]) -> Iterator[Client]:
    """Set up by commands alone, which every release has."""
    with tempfile.TemporaryDirectory(prefix="heartwood-benchmark-") as folder:
        environment = {"HEARTWOOD_DATA_DIR": folder, "DATABASE_URL": database_url, "REDIS_URL": ""}
        run = partial(manage, checkout=checkout, environment=environment)
        run("migrate")
        run("download_model")
        run("create_org", "team")
        run("create_member", "team", "member")
        for space in spaces:
            run("create_space", "team", space, "--member", "member")
        token = run("create_token", "team", "member", "benchmark")
        with serving(queues=(), checkout=checkout, environment=environment) as server:
            yield Client(server, token)


def time_recalls(client: Client, calls: list[dict[str, str]], **more: str) -> list[float]:
    return milliseconds_each(lambda call: client.call("recall", top_k=10, **call, **more), calls)


def compare(effort: str, ours: list[float], theirs: list[float]) -> bool:
    print(f"     p95, {effort}: {p95(ours):.2f} / {p95(theirs):.2f} ms")
    now, before, most = median(ours), median(theirs), SLOWER_AT_MOST[effort]
    figure = f"{now:.2f} / {before:.2f} ms = {now / before:.3f}"
    measure = f"Median, {effort} / the other's"
    return report(measure, figure, f"at most {most}", holds=now / before <= most)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--locomo", type=Path, required=True, help="A LoCoMo JSON file.")
    parser.add_argument("--database-urls", nargs=2, default=["", ""], help="Two empty databases.")
    options = parser.parse_args()
    conversations = locomo.read(options.locomo)[:3]
    spaces = [each.space for each in conversations]
    calls = [{"space": c.space, "query": query} for c in conversations for query, _ in c.questions]

    with (
        client_of(CHECKOUT, options.database_urls[0], spaces) as ours,
        client_of(options.checkout.resolve(), options.database_urls[1], spaces) as theirs,
    ):
        times: dict[Client, list[float]] = {ours: [], theirs: []}
        for client in times:
            client.store([note for each in conversations for note in each.notes])
            time_recalls(client, calls[::TURN])
        for start in [*range(0, len(calls), TURN)] * ROUNDS:
            for client, taken in times.items():
                taken += time_recalls(client, calls[start : start + TURN])
        careful, beside = [], []
        for start in range(0, len(calls), TURN):
            careful += time_recalls(ours, calls[start : start + TURN], effort="careful")
            beside += time_recalls(theirs, calls[start : start + TURN])

    held = [compare("normal", times[ours], times[theirs]), compare("careful", careful, beside)]
    sys.exit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
