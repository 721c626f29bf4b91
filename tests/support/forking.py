"""Starts a Python program by forking a process that has already imported the large libraries.

Importing them is two thirds of a server's start. None of them reads the environment or Django's
settings as it loads, and none of Heartwood is loaded. The quickstart and one worker still start
the usual way.
"""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys

LIBRARIES = [
    *("django.contrib.admin", "django.core.management", "django.db.migrations", "django.test"),
    *("celery.app.base", "cryptography.hazmat.primitives.asymmetric.ed25519", "httpx2"),
    *("markdown_it", "mcp.server.lowlevel", "numpy", "psycopg", "redis", "uvicorn", "yaml"),
]
# By default the collector takes a tenth of the tests' time, and more of a process's start.
GC_THRESHOLD = 20_000
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(LIBRARIES)


class Forked:
    """The part of `subprocess.Popen` that the tests use. The two outputs are paths."""

    def __init__(self, command, *, env, stdout, stderr):
        arguments = (command[1:], env, stdout, stderr)
        self._process = _context.Process(target=_run, args=arguments)
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(str(self.pid), timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)


def _run(argv, environment, stdout, stderr):
    # A collection would touch, and so copy, every page that the libraries fill.
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD)
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in [(1, stdout), (2, stderr)]:
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    if argv[0] == "-m":
        sys.argv = argv[1:]
        runpy.run_module(argv[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = argv
        runpy.run_path(argv[0], run_name="__main__")
