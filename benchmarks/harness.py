"""A throwaway installation, a real server on loopback, and a lean client for timing it."""

import json
import os
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, TypeVar

import django

T = TypeVar("T")

CHECKOUT = Path(__file__).resolve().parents[1]
WORKER = [sys.executable, "-m", "celery", "--app=heartwood", "--quiet", "worker"]
BULK = 500


@contextmanager
def installation(database_url: str = "", redis_url: str = "", *, model: str = "") -> Iterator[Path]:
    """Set Django up in this process on a new data folder. Import models only after this.

    It uses SQLite, unless it is given the URL of an empty PostgreSQL database.
    """
    with tempfile.TemporaryDirectory(prefix="heartwood-benchmark-") as folder:
        for name in list(os.environ):
            if name.startswith(("HEARTWOOD_", "TYPESAFE_")):
                del os.environ[name]
        os.environ.update(
            DJANGO_SETTINGS_MODULE="heartwood.settings",
            HEARTWOOD_DATA_DIR=folder,
            HEARTWOOD_MODEL=model,
            DATABASE_URL=database_url,
            REDIS_URL=redis_url,
            TYPESAFE_BASE_URL="http://127.0.0.1:9",
        )
        manage("migrate")
        manage("download_model")
        django.setup()
        yield Path(folder)


def manage_py(checkout: Path = CHECKOUT) -> list[str]:
    return [sys.executable, str(checkout / "manage.py")]


def manage(*arguments: str, checkout: Path = CHECKOUT, environment: Mapping[str, str] = {}) -> str:
    command = [*manage_py(checkout), *arguments]
    variables = {**os.environ, **environment}
    return subprocess.check_output(command, cwd=checkout, env=variables, text=True).strip()


def new_token(organization: str, spaces: Iterable[str] = ()) -> str:
    """Make an organization with one member and these spaces, and return the member's token."""
    from heartwood.actor import Actor
    from memory.accounts.members import add_member, find_or_create_user
    from memory.accounts.organizations import create_organization
    from memory.accounts.spaces import create_space
    from memory.accounts.tokens import create_token

    tenant = create_organization(slug=organization)
    operator = Actor.operator(tenant.id)
    user, _ = find_or_create_user(f"{organization}-member")
    member = add_member(actor=operator, organization=tenant, user=user)
    for slug in spaces:
        create_space(actor=operator, organization=tenant, slug=slug, writers=[member])
    return create_token(actor=operator, membership=member, name="benchmark")[1]


class Server:
    def __init__(self, port: int, pid: int) -> None:
        self.port = port
        self.pid = pid

    def peak_memory_mb(self) -> float:
        """Linux only, like what follows."""
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def cap_memory(self, megabytes: int) -> None:
        """Of its data. Its address space is mostly reserved, and never used."""
        resource.prlimit(self.pid, resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))


@contextmanager
def serving(
    workers: int = 1,
    queues: Sequence[str] = ("heartwood",),
    checkout: Path = CHECKOUT,
    environment: Mapping[str, str] = {},
) -> Iterator[Server]:
    """With a Redis, it also runs a Celery worker for each of the `queues`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*manage_py(checkout), "serve", "--port", str(port), "--workers", str(workers)]
    with ExitStack() as stack:
        if os.environ.get("REDIS_URL"):
            for queue in queues:
                worker = [*WORKER, f"--queues={queue}", f"--hostname={queue}"]
                stack.enter_context(_running(worker, checkout, environment))
        with _running(command, checkout, environment) as process:
            # It prints its address once it listens, and holds requests until it is ready.
            if not process.stdout or not process.stdout.readline():
                raise RuntimeError("The server did not start.")
            health = HTTPConnection("127.0.0.1", port, timeout=120)
            health.request("GET", "/healthz")
            health.getresponse().read()
            health.close()
            yield Server(port, process.pid)


@contextmanager
def _running(
    command: list[str], checkout: Path, environment: Mapping[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    # Celery puts the working folder first on the import path, so it must be the same checkout.
    with subprocess.Popen(
        command, cwd=checkout, env={**os.environ, **environment}, stdout=subprocess.PIPE
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


class Client:
    """One kept-alive connection. The standard library's client adds the least to a timing."""

    IDLE_SECONDS = 3  # Format 1 closes a connection that idles for five.

    def __init__(self, server: Server, token: str) -> None:
        self._connection = HTTPConnection("127.0.0.1", server.port, timeout=600)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._last_used = 0.0

    def serve(self, end_user: str) -> None:
        """Make the next calls for this end user."""
        self._headers["Heartwood-End-User"] = end_user

    def call(self, tool: str, **arguments: object) -> Any:
        if time.monotonic() - self._last_used > self.IDLE_SECONDS:
            self._connection.close()
        body = json.dumps(arguments).encode()
        self._connection.request("POST", f"/api/v1/tools/{tool}", body, self._headers)
        response = self._connection.getresponse()
        reply = response.read()
        self._last_used = time.monotonic()
        if response.status != 200:
            raise RuntimeError(f"{tool} answered {response.status}: {reply!r}")
        return json.loads(reply)

    def store(self, notes: Sequence[dict[str, str]]) -> list[str]:
        """Write notes in bulk, wait until they are embedded, and return their IDs."""
        ids = [
            note["note_id"]
            for start in range(0, len(notes), BULK)
            for note in self.call("create_notes", notes=notes[start : start + BULK])["notes"]
        ]
        while self.call("whoami")["pending_embeddings"]:
            time.sleep(0.2)
        return ids


def milliseconds_each(action: Callable[[T], object], items: Iterable[T]) -> list[float]:
    times = []
    for item in items:
        start = time.perf_counter()
        action(item)
        times.append((time.perf_counter() - start) * 1000)
    return times


def p95(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def report(measure: str, figure: str, goal: str, *, holds: bool) -> bool:
    print(f"{'ok  ' if holds else 'MISS'} {measure}: {figure} (goal: {goal})", flush=True)
    return holds
