"""Runs one input at a tenth of its size and then whole, while a quiet tenant keeps recalling."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from statistics import median
from uuid import uuid4

from django.conf import settings
from django.test import Client as Browser

from benchmarks.harness import Client, Server, new_token, report, serving
from benchmarks.neighbours.quiet import keep_recalling
from heartwood.models import Membership

MEMORY_CAP_MB = 2048
LONGEST_WAIT_IN_MEDIANS = 100
# "About ten times". CPU time is counted in hundredths of a second, so less than this is noise.
CPU_GROWTH = 13
LEAST_CPU_SECONDS = 0.1
QUIET_NOTES = 200


class Tenant:
    def __init__(self, server: Server, spaces: list[str]) -> None:
        self.server = server
        self.slug = f"t{uuid4().hex[:12]}"
        self.token = new_token(self.slug, spaces)
        self.membership = Membership.objects.get(organization__slug=self.slug)

    def client(self) -> Client:
        return Client(self.server, self.token)

    def cookie(self) -> str:
        """A signed-in member's, with a CSRF secret of 32 letters x."""
        browser = Browser()
        browser.force_login(self.membership.user, settings.AUTHENTICATION_BACKENDS[-1])
        return f"sessionid={browser.cookies['sessionid'].value}; csrftoken={'x' * 32}"

    def post(
        self, path: str, body: bytes, headers: dict[str, str] | None = None
    ) -> tuple[int, bytes]:
        connection = HTTPConnection("127.0.0.1", self.server.port, timeout=600)
        connection.request("POST", path, body, headers or {"Authorization": f"Bearer {self.token}"})
        response = connection.getresponse()
        return response.status, response.read()


@dataclass(frozen=True)
class Scene:
    server: Server
    size: float  # 1 for the whole input.

    def tenant(self, spaces: list[str] | None = None) -> Tenant:
        return Tenant(self.server, spaces or [])

    def scaled(self, count: int) -> int:
        return max(round(count * self.size), 1)


# It sets the scene, and returns the part to be measured, which raises if it is answered wrongly.
Input = Callable[[Scene], Callable[[], object]]


def measure(prepare: Input) -> bool:
    cpu, worst, errors = [], 0.0, 0
    with serving() as server:
        server.cap_memory(MEMORY_CAP_MB)
        quiet = Tenant(server, [])
        quiet.client().store(
            [{"body": f"Service {n} is owned by team {n % 7}."} for n in range(QUIET_NOTES)]
        )
        with _recalling(quiet) as calm:
            time.sleep(1.5)
        for size in (0.1, 1):
            act = prepare(Scene(server, size))
            with _recalling(quiet) as beside:
                before, started = server.cpu_seconds(), time.perf_counter()
                act()
                cpu.append(server.cpu_seconds() - before)
                seconds = time.perf_counter() - started
            # The quiet tenant's own calls are not the input's cost.
            cpu[-1] = max(cpu[-1] - len(beside.waits) * calm.cpu_a_call, LEAST_CPU_SECONDS)
            worst, errors = max(worst, *beside.waits), errors + beside.errors
        memory = server.peak_memory_mb()

    usual = median(calm.waits)
    name = prepare.__name__
    print(f"     {name}: {seconds:.1f} s, and the server's peak memory is {memory:.0f} MB")
    return all(
        [
            report(
                f"{name}, the longest wait / the quiet median",
                f"{worst:.0f} / {usual:.1f} ms = {worst / usual:.0f}, with {errors} errors",
                f"at most {LONGEST_WAIT_IN_MEDIANS}, with none",
                holds=worst <= LONGEST_WAIT_IN_MEDIANS * usual and not errors,
            ),
            report(
                f"{name}, CPU / that for a tenth",
                f"{cpu[1]:.2f} / {cpu[0]:.2f} s = {cpu[1] / cpu[0]:.1f}",
                f"at most {CPU_GROWTH}",
                holds=cpu[1] <= CPU_GROWTH * cpu[0],
            ),
        ]
    )


@dataclass
class _Watch:
    waits: list[float]
    errors: int = 0
    cpu_a_call: float = 0.0


@contextmanager
def _recalling(quiet: Tenant) -> Iterator[_Watch]:
    """In a process of its own, so that making an input cannot delay its stopwatch."""
    processes = multiprocessing.get_context("spawn")
    ours, theirs = processes.Pipe()
    process = processes.Process(target=keep_recalling, args=(quiet.server, quiet.token, theirs))
    process.start()
    ours.recv()
    watch, before = _Watch([]), quiet.server.cpu_seconds()
    try:
        yield watch
    finally:
        ours.send("stop")
        watch.waits, watch.errors = ours.recv()
        process.join()
    watch.cpu_a_call = (quiet.server.cpu_seconds() - before) / len(watch.waits)
