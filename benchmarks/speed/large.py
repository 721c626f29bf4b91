"""How recall's time and a server's memory grow with the store."""

import time
from statistics import median

from benchmarks.harness import Client, milliseconds_each, new_token, report, serving
from benchmarks.locomo import Conversation
from benchmarks.speed.small import at_most

QUERIES = 200
NOTES_A_SMALL_SPACE = 50
SMALL_CACHE_MB = 8


def measure(conversations: list[Conversation], *, notes: int, spaces: int) -> list[bool]:
    from benchmarks.speed.stores import Filler
    from memory.index.embedder import current_embedder

    embedder = current_embedder()
    assert embedder is not None
    filler = Filler([note["body"] for each in conversations[:3] for note in each.notes], embedder)
    queries = list(dict.fromkeys(query for each in conversations for query, _ in each.questions))
    token = new_token("large", ["tenth", "whole"])
    filler.fill(token, "tenth", notes // 10)
    filler.fill(token, "whole", notes)
    tokens = [new_token(f"tenant-{number}") for number in range(spaces)]
    for each in tokens:
        filler.fill(each, "personal", NOTES_A_SMALL_SPACE)
    return [*_growth(token, queries, notes), _many_spaces(tokens, queries)]


def _growth(token: str, queries: list[str], notes: int) -> list[bool]:
    started = time.perf_counter()
    with serving() as server:
        client = Client(server, token)

        def timed(space: str, query: str) -> list[float]:
            return milliseconds_each(lambda q: client.call("recall", space=space, query=q), [query])

        timed("whole", "warm up")
        print(f"     First answer after a restart: {time.perf_counter() - started:.1f} s")
        timed("tenth", "warm up")
        tenth, whole, after_write = [], [], []
        for query in queries[:QUERIES]:
            tenth += timed("tenth", query)
            whole += timed("whole", query)
        quiet = []
        for query in queries[QUERIES : 2 * QUERIES]:
            client.call("create_note", space="whole", body=query[::-1], thread="thread-7")
            after_write += timed("whole", query)
            quiet += timed("whole", f"{query} ?")
        memory = server.peak_memory_mb()
    return [
        at_most(f"Median at {notes:,} / {notes // 10:,}", median(whole), median(tenth), "ms", 2),
        at_most("Straight after a write / no write", median(after_write), median(quiet), "ms", 1.5),
        report("Peak memory of the server", f"{memory:.0f} MB", "under 600", holds=memory < 600),
    ]


def _many_spaces(tokens: list[str], queries: list[str]) -> bool:
    """With a cache that a quarter of the spaces would fill, memory must stop growing."""
    peaks = []
    with serving(environment={"HEARTWOOD_INDEX_MEMORY_MB": str(SMALL_CACHE_MB)}) as server:
        for half in (tokens[: len(tokens) // 2], tokens[len(tokens) // 2 :]):
            for number, token in enumerate(half):
                Client(server, token).call("recall", query=queries[number % len(queries)])
            peaks.append(server.peak_memory_mb())
    return report(
        f"Peak memory after half of {len(tokens):,} spaces, and after all",
        f"{peaks[0]:.0f} and {peaks[1]:.0f} MB",
        f"grows by less than the {SMALL_CACHE_MB} MB cache",
        holds=peaks[1] - peaks[0] < SMALL_CACHE_MB,
    )
