"""Clients that write and read without pause, and remember all that they were told."""

import itertools
import json
import random
import threading
import time
from collections import Counter

import httpx2

from tests.support.agents import HttpAgent
from tests.support.processes import eventually

CLIENTS = 4
MOST_CALLS = 20_000
HUNG_SECONDS = 60


class Load:
    def __init__(self, secret, servers):
        self.written = {}  # Body to note ID, for each write that was acknowledged.
        self.read_ids = []
        self.seen = Counter()
        self.surprises = []
        self._secret, self._servers = secret, servers
        self._numbers = itertools.count()
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._work, args=[n], daemon=True) for n in range(CLIENTS)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def make_progress(self):
        writes, reads = len(self.written) + 8, len(self.read_ids) + 8
        eventually(lambda: len(self.written) >= writes and len(self.read_ids) >= reads, "answers")

    def _work(self, seed):
        agents = [HttpAgent(self._secret, each.url) for each in self._servers]
        choose = random.Random(seed).choice
        while not self._stopping.is_set() and (number := next(self._numbers)) < MOST_CALLS:
            write = {
                "body": f"Ticket T-{number} is about the database",
                "idempotency_key": str(number),
            }
            # A careful client repeats a write until it hears back, through any server.
            for _ in range(20):
                if number % 2:
                    reply = self._call(choose(agents), "create_note", write)
                else:
                    reply = self._call(choose(agents), "create_notes", {"notes": [write]})
                if reply:
                    self.written[write["body"]] = reply.get("notes", [reply])[0]["note_id"]
                if reply or self._stopping.is_set():
                    break
            if reply := self._call(choose(agents), "recall", {"query": f"ticket T-{number}"}):
                self.read_ids.append(reply["recall_id"])

    def _call(self, agent, tool, arguments):
        try:
            response = agent.http.post(
                f"/api/v1/tools/{tool}", content=json.dumps(arguments), timeout=HUNG_SECONDS
            )
        except httpx2.TimeoutException:
            self.surprises.append(f"{tool} hung")
        except httpx2.TransportError:
            self.seen["dropped"] += 1
        else:
            self.seen[response.status_code] += 1
            if response.status_code == 200:
                return response.json()
            if response.status_code != 503 or '"code":"unavailable"' not in response.text:
                self.surprises.append(f"{tool}: {response.status_code} {response.text[:200]}")
        time.sleep(0.05)
        return None
