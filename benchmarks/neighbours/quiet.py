"""The quiet tenant: twenty recalls a second, each timed."""

import time
from http.client import HTTPException
from multiprocessing.connection import Connection

from benchmarks.harness import Client, Server

PAUSE_SECONDS = 0.05


def keep_recalling(server: Server, token: str, pipe: "Connection[object, object]") -> None:
    """Until it is told to stop. Then it sends back its waits in milliseconds, and its errors."""
    client, waits, errors = Client(server, token), list[float](), 0
    client.call("recall", query="warm up")
    pipe.send("ready")
    while not waits or not pipe.poll(PAUSE_SECONDS):
        started = time.perf_counter()
        try:
            client.call("recall", query=f"Which team owns service {len(waits) % 200}?")
        except (RuntimeError, OSError, HTTPException):
            client, errors = Client(server, token), errors + 1
        waits.append((time.perf_counter() - started) * 1000)
    pipe.send((waits, errors))
