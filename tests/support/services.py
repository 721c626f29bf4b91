"""Throwaway PostgreSQL and Redis servers."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.processes import Process, free_port, is_listening


class NotInstalled(Exception):
    """A test that needs the program is skipped, with this message as the reason."""


def find_program(*names, also_in=()):
    path = os.pathsep.join([*map(str, also_in), os.environ.get("PATH", "")])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    raise NotInstalled(f"{names[0]} is not installed")


def postgres_program(name):
    return find_program(name, also_in=sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1])


class Postgres(Process):
    stop_signal = signal.SIGINT

    def __init__(self, folder, *, durable):
        self.port = free_port()
        # PostgreSQL refuses to run as root.
        as_user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        if as_user:
            shutil.chown(folder, "nobody")
        data = folder / "data"
        initdb = [postgres_program("initdb"), "-D", data, "-U", "postgres", "-A", "trust"]
        subprocess.run(
            [*initdb, "-E", "UTF8", "--no-locale", "--no-sync"],
            check=True,
            capture_output=True,
            **as_user,
        )
        command = [postgres_program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", self.port]
        command += ["-k", "", "-N", 200, "-c", f"fsync={'on' if durable else 'off'}"]
        super().__init__(command, folder / "log", **as_user)

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def is_ready(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def create_database(self, name):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f'CREATE DATABASE "{name}"')
        return self.url(name)


class Redis(Process):
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        command = [find_program("redis-server", "valkey-server"), "--bind", "127.0.0.1"]
        super().__init__(
            [*command, "--port", self.port, "--save", "", "--dir", folder], folder / "log"
        )

    def is_ready(self):
        return is_listening(self.port)


@contextmanager
def running(service_class, **options):
    with tempfile.TemporaryDirectory(prefix="heartwood-service-") as folder:
        service = service_class(Path(folder), **options).start()
        try:
            yield service
        finally:
            service.stop()


class TlsRedis(Redis):
    """Its certificate is its own authority, and names only localhost."""

    def __init__(self, folder):
        super().__init__(folder)
        self.certificate, key = folder / "redis.crt", folder / "redis.key"
        request = [find_program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
        request += ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
        subprocess.run(
            [*request, "-keyout", key, "-out", self.certificate], check=True, capture_output=True
        )
        options = ["--port", 0, "--tls-port", self.port, "--tls-auth-clients", "no"]
        self.command += map(
            str, [*options, "--tls-cert-file", self.certificate, "--tls-key-file", key]
        )


class PgBouncer(Process):
    """With its default settings, which pool by session."""

    def __init__(self, folder, *, postgres):
        self.port = free_port()
        as_user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        if as_user:
            shutil.chown(folder, "nobody")
        (folder / "users").write_text('"postgres" ""\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = {folder / 'users'}\n"
        )
        command = [find_program("pgbouncer", also_in=["/usr/sbin"]), folder / "pgbouncer.ini"]
        super().__init__(command, folder / "log", **as_user)

    def is_ready(self):
        return is_listening(self.port)
