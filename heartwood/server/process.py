"""Checks, migrates and serves: what the `serve` and `quickstart` commands share."""

import fcntl
import io
import os
import resource
import socket
from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory

import uvicorn
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection
from uvicorn.supervisors import Multiprocess

from heartwood import metrics
from heartwood.datadir import note_served_url
from heartwood.management.base import has_unapplied_migrations

MIGRATION_LOCK_ID = int.from_bytes(b"hwmigrat")
SHUTDOWN_SECONDS = 30
# Longer than a proxy keeps an idle connection (Caddy: two minutes), or a request that it sends
# just as the server closes one would fail.
IDLE_SECONDS = 130
OPEN_FILES = 65_536


def port_number(value: str) -> int:
    if not value.isdecimal() or not 1 <= int(value) <= 65535:
        raise ArgumentTypeError(f"a port is a number from 1 to 65535, not {value!r}")
    return int(value)


def listen(host: str, port: int) -> socket.socket:
    """Take the address, and make it the public one unless that is set.

    From here on a client waits for the server to be ready instead of being refused.
    """
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise CommandError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another with --port."
        ) from error
    if not os.environ.get("HEARTWOOD_PUBLIC_URL"):
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        name = f"[{name}]" if ":" in name else name
        # Worker processes read the environment afresh.
        settings.PUBLIC_URL = os.environ["HEARTWOOD_PUBLIC_URL"] = f"http://{name}:{port}"
        settings.ALLOWED_HOSTS.append(name)
        note_served_url(settings.DATA_DIR, settings.PUBLIC_URL)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def check_and_migrate() -> None:
    call_command("check", stdout=io.StringIO())
    with _migration_lock():
        if has_unapplied_migrations():
            call_command("migrate", interactive=False, verbosity=0)


@contextmanager
def _migration_lock() -> Iterator[None]:
    """Servers that start together migrate one at a time."""
    if connection.vendor == "sqlite":
        with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SHOW lock_timeout")
        (usual_patience,) = cursor.fetchone()
        cursor.execute("SET lock_timeout = 0")
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK_ID])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK_ID])
            cursor.execute("SELECT set_config('lock_timeout', %s, false)", [usual_patience])


def serve(listener: socket.socket, *, workers: int) -> None:
    connection.close()
    _allow_many_connections()
    config = uvicorn.Config(
        "heartwood.asgi:application",
        workers=workers,
        http="heartwood.server.connection:WatchedConnection",
        lifespan="on",
        timeout_keep_alive=IDLE_SECONDS,
        ws="none",
        log_config=None,
        # Addresses can hold search words and one-time links.
        access_log=False,
        server_header=False,
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=60,
    )
    if workers > 1:
        with TemporaryDirectory(prefix="heartwood-metrics-") as folder:
            os.environ[metrics.SHARED_FOLDER] = folder
            Multiprocess(config, sockets=[listener]).run()
        return
    server = uvicorn.Server(config)
    server.run(sockets=[listener])
    if not server.started:
        raise CommandError("The server could not start. The log above says where it failed.")


def _allow_many_connections() -> None:
    """Under the usual limit of 1,024 files, or 256 on macOS, one client could take them all."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
