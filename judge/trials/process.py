"""The server's handle on its trial process."""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from judge.preparing import Case

logger = logging.getLogger(__name__)

Child = subprocess.Popen[bytes]

# Past the deadline of all that it was given, a process that still takes nothing has hung.
HUNG_SECONDS = 30


class TrialProcess:
    """Starts when needed, also after a crash. The sweep records whatever a crash loses."""

    def __init__(self) -> None:
        # At most one has its pipe open. Any others are finishing their calls.
        self._children: list[Child] = []
        self._pipe_lock = threading.Lock()
        self._is_closed = False

    def start(self) -> None:
        with self._pipe_lock:
            self._listening_child()

    def run(self, cases: Sequence[Case]) -> None:
        """Returns once the pipe has taken them, so it blocks while the process is behind."""
        with self._pipe_lock:
            if child := self._listening_child():
                with _killed_after(cases[-1].judged.seconds_left() + HUNG_SECONDS, [child]):
                    pickle.dump(cases, _pipe(child))
                    _pipe(child).flush()

    def stop(self, seconds: float) -> None:
        """Let it finish the trials that it has, and kill it if that takes longer."""
        if children := [child for child in self._children if child.returncode is None]:
            with _killed_after(seconds, children):
                with self._pipe_lock:
                    for child in children:
                        _close_pipe(child)
                for child in children:
                    child.wait()

    def close(self, seconds: float) -> None:
        """Stop, and never start again: no process may outlive a server that was asked to stop."""
        self._is_closed = True
        self.stop(seconds)

    def _listening_child(self) -> Child | None:
        if self._is_closed:
            return None
        for child in self._children:
            if _pipe(child).closed:
                continue
            if child.poll() is None:
                return child
            logger.error("The judge's trial process ended with status %d.", child.returncode)
            _close_pipe(child)
        # It imports from where this process does, and not from the working directory.
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "judge.trials"],
            stdin=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._children = [*(each for each in self._children if each.poll() is None), child]
        return child


@contextmanager
def _killed_after(seconds: float, children: Sequence[Child]) -> Iterator[None]:
    """Unless the block ends first. Killing a child also frees a thread that waits on its pipe."""

    def kill() -> None:
        logger.warning("The judge's trial process took too long, and is being killed.")
        for child in children:
            child.kill()

    timer = threading.Timer(seconds, kill)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _pipe(child: Child) -> IO[bytes]:
    assert child.stdin
    return child.stdin


def _close_pipe(child: Child) -> None:
    with suppress(BrokenPipeError):
        _pipe(child).close()
