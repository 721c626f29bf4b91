"""On real conversations: against the model alone, against mem0, and with many clients."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.harness import Client, Server, milliseconds_each, new_token, p95, report, serving
from benchmarks.locomo import Conversation

CLIENTS = 16
ROUNDS = 3

Query = tuple[str, str]  # A space and a question.


def measure(conversations: list[Conversation], mem0_python: Path | None) -> list[bool]:
    from memory.index.embedder import current_embedder

    embedder = current_embedder()
    assert embedder is not None
    notes = [note for each in conversations for note in each.notes]
    queries = list(
        dict.fromkeys((c.space, query) for c in conversations for query, _ in c.questions)
    )
    token = new_token("small", [each.space for each in conversations])

    embedding = sum(milliseconds_each(embedder.embed_passage, (note["body"] for note in notes)))
    with serving() as server:
        client = Client(server, token)
        (importing,) = milliseconds_each(client.store, [notes])
        for each in conversations:
            client.call("recall", query="warm up", space=each.space)
        # In turns of 50, so that a drift in the machine's speed reaches both alike.
        inference, recalls = [], []
        for start in range(0, len(queries), 50):
            turn = queries[start : start + 50]
            recalls += milliseconds_each(lambda query: _recall(client, query), turn)
            inference += milliseconds_each(lambda query: embedder.embed_query(query[1]), turn)
    with serving(workers=2) as server:
        _rate(server, token, queries, CLIENTS)
        rates = [[_rate(server, token, queries, n) for n in (1, CLIENTS)] for _ in range(ROUNDS)]
    alone, together = map(median, zip(*rates, strict=True))

    print(f"     {len(notes)} notes, {len(queries)} queries")
    return [
        at_most("Recall median / one inference", median(recalls), median(inference), "ms", 2.5),
        at_most("Bulk import / embedding alone", importing / 1000, embedding / 1000, "s", 1.3),
        at_least(f"Recalls a second, {CLIENTS} clients / one", together, alone, "a second", 1.5),
        *(_against_mem0(mem0_python, notes, queries, recalls) if mem0_python else []),
    ]


def at_most(measure: str, figure: float, base: float, unit: str, goal: float) -> bool:
    text = f"{figure:.2f} / {base:.2f} {unit} = {figure / base:.2f}"
    return report(measure, text, f"at most {goal}", holds=figure / base <= goal)


def at_least(measure: str, figure: float, base: float, unit: str, goal: float) -> bool:
    text = f"{figure:.2f} / {base:.2f} {unit} = {figure / base:.2f}"
    return report(measure, text, f"at least {goal}", holds=figure / base >= goal)


def _recall(client: Client, query: Query) -> None:
    client.call("recall", space=query[0], query=query[1], top_k=10)


def _rate(server: Server, token: str, queries: list[Query], clients: int) -> float:
    """Recalls a second. Any error ends the benchmark."""
    waiting = iter(queries)

    def work(client: Client) -> None:
        for query in waiting:
            _recall(client, query)

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(work, [Client(server, token) for _ in range(clients)]))
    return len(queries) / (time.perf_counter() - start)


def _against_mem0(
    python: Path, notes: list[dict[str, str]], queries: list[Query], ours: list[float]
) -> list[bool]:
    done = subprocess.run(
        [python, "-I", Path(__file__).with_name("mem0_recalls.py")],
        input=json.dumps({"notes": notes, "queries": queries}),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    theirs = json.loads(done.stdout.splitlines()[-1])
    return [
        at_least("mem0's median / ours", median(theirs), median(ours), "ms", 4),
        at_least("mem0's p95 / ours", p95(theirs), p95(ours), "ms", 4),
    ]
