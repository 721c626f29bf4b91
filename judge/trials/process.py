"""The server's handle on its trial process."""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from judge.preparing import Case

logger = logging.getLogger(__name__)


class TrialProcess:
    """Starts when needed, also after a crash. The sweep records whatever a crash loses."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._pipe_lock = threading.Lock()

    def start(self) -> None:
        with self._pipe_lock:
            self._pipe()

    def run(self, cases: Sequence[Case]) -> None:
        """Returns once the pipe has taken them, so it blocks while the process is behind."""
        with self._pipe_lock:
            pipe = self._pipe()
            pickle.dump(cases, pipe)
            pipe.flush()

    def stop(self, seconds: float) -> None:
        """Let it finish the trials that it has, and kill it if that takes longer."""
        if not (child := self._child):
            return
        # Killing it also frees a thread that is blocked on the pipe.
        killer = threading.Timer(seconds, child.kill)
        killer.daemon = True
        killer.start()
        with self._pipe_lock:
            if self._child is child:
                self._child = None
                _close_pipe(child)
        child.wait()
        killer.cancel()

    def _pipe(self) -> IO[bytes]:
        if self._child and self._child.poll() is not None:
            logger.error("The judge's trial process ended with status %d.", self._child.returncode)
            _close_pipe(self._child)
            self._child = None
        if not self._child:
            # It imports from where this process does, and not from the working directory.
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "judge.trials"],
                stdin=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        assert self._child.stdin
        return self._child.stdin


def _close_pipe(child: subprocess.Popen[bytes]) -> None:
    assert child.stdin
    with suppress(BrokenPipeError):
        child.stdin.close()
