"""System checks that name a wrong setting. Those that reach a server run only with --deploy."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any

from django.conf import settings
from django.core import checks
from django.db import Error as DatabaseError
from django.db import connection

from heartwood import broker, environment

LOOPBACK_NAMES = {"localhost", "127.0.0.1", "[::1]", "::1"}
OLDEST_SQLITE = (3, 35)
# The first of each series without the WAL-reset bug: sqlite.org/wal.html#walresetbug
MENDED_SQLITE = [(3, 44, 6), (3, 50, 7), (3, 51, 3)]

Problems = Iterator[checks.CheckMessage]


def check(*, deploy: bool) -> Callable[[Callable[[], Problems]], None]:
    def register(find: Callable[[], Problems]) -> None:
        def run(**_: Any) -> list[checks.CheckMessage]:
            return list(find())

        checks.register("heartwood", deploy=deploy)(run)

    return register


@check(deploy=False)
def misspelt_settings() -> Problems:
    for name in sorted(os.environ.keys() - environment.NAMES):
        if name.startswith(("HEARTWOOD_", "TYPESAFE_")):
            for meant in get_close_matches(name, environment.NAMES, n=1, cutoff=0.85):
                yield checks.Warning(
                    f"{name} has no effect. Did you mean {meant}?", id="heartwood.W001"
                )


@check(deploy=False)
def sqlite_version() -> Problems:
    if connection.vendor == "sqlite" and sqlite3.sqlite_version_info < OLDEST_SQLITE:
        yield checks.Error(
            f"Python has SQLite {sqlite3.sqlite_version}, and Heartwood needs 3.35 or newer.",
            hint="Use a newer Python, or set DATABASE_URL to a PostgreSQL database.",
            id="heartwood.E002",
        )


@check(deploy=True)
def sqlite_checkpoints() -> Problems:
    version = sqlite3.sqlite_version_info
    is_backport = any(version[:2] == each[:2] and version >= each for each in MENDED_SQLITE)
    if connection.vendor == "sqlite" and not is_backport and version < MENDED_SQLITE[-1]:
        # Most Pythons have such a SQLite, so this must not fail a deployment's checks.
        yield checks.Info(
            f"SQLite {sqlite3.sqlite_version} has a rare fault that can corrupt a busy database.",
            hint="Use a Python with SQLite 3.51.3 or newer, or PostgreSQL.",
            id="heartwood.I012",
        )


@check(deploy=True)
def transport_security() -> Problems:
    if not settings.SECURE_SSL_REDIRECT and not LOOPBACK_NAMES.issuperset(settings.ALLOWED_HOSTS):
        yield checks.Warning(
            "HEARTWOOD_PUBLIC_URL is not https://, so passwords and tokens travel unencrypted.",
            hint="Put a proxy with TLS in front, and set it to that proxy's address.",
            id="heartwood.W003",
        )


@check(deploy=True)
def private_keys() -> Problems:
    for path in sorted(settings.KEY_DIR.glob("*.key")):
        if path.stat().st_mode & 0o077:
            yield checks.Warning(
                f"Other users may read {path.name} in HEARTWOOD_KEY_DIR.",
                hint=f"chmod 600 {path}",
                id="heartwood.W004",
            )


@check(deploy=True)
def redis() -> Problems:
    if settings.REDIS_URL and (cause := broker.problem()):
        yield checks.Warning(f"The Redis server at REDIS_URL {cause}.", id="heartwood.W005")


@check(deploy=True)
def database() -> Problems:
    if connection.vendor != "postgresql":
        return
    if settings.DATABASE_POOL < settings.REQUEST_THREADS:
        yield checks.Warning(
            "HEARTWOOD_DATABASE_POOL is below HEARTWOOD_THREADS, so requests may time out.",
            id="heartwood.W006",
        )
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT name, setting FROM pg_settings")
            server = dict(cursor.fetchall())
    except DatabaseError:
        yield checks.Error("The database at DATABASE_URL does not answer.", id="heartwood.E007")
        return
    if server["server_encoding"] != "UTF8":
        yield checks.Error("The database at DATABASE_URL must be UTF8.", id="heartwood.E008")
    for name in ("fsync", "synchronous_commit"):
        if server[name] == "off":
            yield checks.Warning(
                f"The database at DATABASE_URL has {name}=off, and can lose acknowledged writes.",
                id="heartwood.W009",
            )
