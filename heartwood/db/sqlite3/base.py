"""SQLite's own wait for the write lock backs off to sleeps of 100 ms.

Every read here writes a chain row, so under load all threads would sleep while the lock lay free.
Instead they queue, and the first in line asks each millisecond.
"""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_first_in_line = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    @contextmanager
    def holding_back_writers(self) -> Iterator[None]:
        """No other thread of this process begins a transaction meanwhile."""
        with _first_in_line:
            yield

    def _start_transaction_under_autocommit(self) -> None:
        patience = self.settings_dict["OPTIONS"]["timeout"]
        deadline = time.monotonic() + patience
        if not _first_in_line.acquire(timeout=patience):
            raise OperationalError("database is locked")
        try:
            with self.wrap_database_errors:
                self.connection.execute("PRAGMA busy_timeout = 1")
                try:
                    self._begin_by(deadline)
                finally:
                    self.connection.execute(f"PRAGMA busy_timeout = {round(patience * 1000)}")
        finally:
            _first_in_line.release()

    def _begin_by(self, deadline: float) -> None:
        while True:
            try:
                # A deferred transaction that later writes would fail instead of waiting.
                self.connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not is_busy or time.monotonic() > deadline:
                    raise
            else:
                return
