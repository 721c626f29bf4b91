"""Which pairs of missed queries become one blind spot, on pairs that nothing was tuned on."""

import time

from benchmarks.harness import Client, Server, new_token, report
from benchmarks.stores import DATA, read


def grouped(server: Server, name: str, pairs: list[list[str]]) -> int:
    """Each pair is asked in an empty organization of its own."""
    from audit.models.retrieval import BlindSpot, Capture, Status

    for number, pair in enumerate(pairs):
        client = Client(server, new_token(f"{name}-{number}"))
        for query in pair:
            client.call("recall", query=query)
    while Capture.objects.exists():
        time.sleep(0.2)
    spots = BlindSpot.objects.filter(trail__organization__slug__startswith=f"{name}-")
    return spots.filter(status=Status.OPEN).count()


def measure(server: Server) -> list[bool]:
    pairs = read(DATA / "wordings-held-out.json")
    same, different = (grouped(server, name, pairs[name]) for name in ("same", "different"))
    return [
        report("Rewordings that group", f"{same} of 40", "32", holds=same >= 32),
        report("Look-alikes that group", f"{different} of 40", "at most 2", holds=different <= 2),
    ]
