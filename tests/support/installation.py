"""Runs Heartwood as an operator would: real commands, servers and workers."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

import httpx2

from tests.support.forking import Forked
from tests.support.processes import Process, free_port

ROOT = Path(__file__).resolve().parents[2]
MANAGE = [sys.executable, str(ROOT / "manage.py")]
# Made once: a new client loads every trusted certificate, and polling would keep a core busy.
POLLER = httpx2.Client(trust_env=False, limits=httpx2.Limits(max_keepalive_connections=0))


class ForkedProcess(Process):
    def spawn(self):
        environment, log = self.popen_options["env"], self.log_path
        return Forked(self.command, env=environment, stdout=log, stderr=log)


class Server(ForkedProcess):
    def __init__(self, command, log_path, **popen_options):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__([*command, "--port", self.port], log_path, **popen_options)

    def spawn(self):
        # A forked server could not start worker processes of its own.
        if self.command[:3] != [*MANAGE, "serve"] or "--workers" in self.command:
            return Process.spawn(self)
        return super().spawn()

    def is_ready(self):
        try:
            return POLLER.get(f"{self.url}/healthz").status_code == 200
        except httpx2.TransportError:
            return False


class Installation:
    """One data folder and database. Keyword arguments to its methods are environment variables."""

    def __init__(self, log_dir, *, checkout=ROOT, **environment):
        self.command = [sys.executable, str(checkout / "manage.py")]
        self.log_dir = Path(log_dir)
        self.environment = environment
        self.processes = []

    @property
    def data_dir(self):
        return Path(self.environment["HEARTWOOD_DATA_DIR"])

    def environ(self, **overrides):
        merged = os.environ | {"DJANGO_SETTINGS_MODULE": "heartwood.settings"}
        return {name: str(value) for name, value in (merged | self.environment | overrides).items()}

    def manage(self, *arguments, check=True, **environment):
        command = [*self.command, *map(str, arguments)]
        done = _run(command, self.environ(**environment))
        if check and done.returncode:
            raise RuntimeError(f"{arguments} failed:\n{done.stdout}{done.stderr}")
        return done

    def serve(self, *arguments, command="serve", **environment):
        return self._start(Server, [*self.command, command, *arguments], environment)

    def celery(self, *arguments, forked=True, **environment):
        """For example `celery("worker", "--pool=threads", REDIS_URL=redis.url)`."""
        command = [sys.executable, "-m", "celery", "-A", "heartwood", *arguments]
        return self._start(ForkedProcess if forked else Process, command, environment)

    def _start(self, process_class, command, environment):
        log_path = self.log_dir / f"process-{len(self.processes)}.log"
        process = process_class(command, log_path, env=self.environ(**environment), cwd=ROOT)
        self.processes.append(process.start())
        return process

    def close(self):
        for process in self.processes:
            process.kill()


def _run(command, environment):
    if command[:2] != MANAGE:
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    with NamedTemporaryFile("r") as stdout, NamedTemporaryFile("r") as stderr:
        process = Forked(command, env=environment, stdout=stdout.name, stderr=stderr.name)
        try:
            return subprocess.CompletedProcess(
                command, process.wait(600), stdout.read(), stderr.read()
            )
        finally:
            process.send_signal(signal.SIGKILL)
