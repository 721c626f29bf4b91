"""Child processes on loopback, each ended by its own ID."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress


def free_port():
    """A closed connection lingers on it, so for a minute the system gives it to no other test."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        with socket.create_connection(address):
            listener.accept()[0].close()
    return address[1]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


def eventually(condition, what="the condition", timeout=90):
    """Wait until `condition()` is true and return its value. The timeout only ends a hang."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}.")
        time.sleep(0.05)
    return value


class Process:
    """A command in a process group of its own, with its output in a file."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, log_path, **popen_options):
        self.command = [str(part) for part in command]
        self.log_path = log_path
        self.popen_options = popen_options
        self.popen = None

    def is_ready(self):
        return True

    def spawn(self):
        with self.log_path.open("ab") as log:
            return subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.popen_options,
            )

    def start(self):
        self.log_path.touch()
        self.popen = self.spawn()
        try:
            eventually(lambda: self.popen.poll() is not None or self.is_ready(), self.command)
        except TimeoutError:
            self.kill()
            raise
        if self.popen.poll() is not None:
            raise RuntimeError(f"{self.command} ended at once:\n{self.output}")
        return self

    @property
    def output(self):
        return self.log_path.read_text(errors="replace")

    def stop(self):
        """Ask it to finish, and wait."""
        self.popen.send_signal(self.stop_signal)
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(45)
        self.kill()

    def kill(self):
        """SIGKILL it and its children."""
        if self.popen.returncode is None:
            os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.wait()
