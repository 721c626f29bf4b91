"""An app with 100,000 end users beside one with 100, on SQLite.

python -m benchmarks.end_users [--end-users N]
"""

import argparse
import random
import shutil
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from http.client import HTTPConnection
from statistics import median
from uuid import UUID

from benchmarks.harness import Client, Server, installation, manage, new_token, report, serving
from benchmarks.stores import team_notes

FEW, FACTS_EACH = 100, 10
RECALLS, PAGE_VIEWS, ERASURES = 1000, 40, 1000
SLOWER_AT_MOST = 1.5
# Room for about a thousand of their spaces, so that the run reaches the limit.
INDEX_MB = 16
# The columns that hold an ID which differs in each copy of an end user.
IDS = {
    "memory_enduser": ["id"],
    "memory_space": ["id", "end_user_id"],
    "memory_note": ["id", "space_id", "current_id"],
    "memory_revision": ["id", "note_id"],
    "memory_passage": ["note_id"],
}


def name_of(number: int) -> str:
    return f"customer-{number}@example.com"


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--end-users", type=int, default=100_000)
    many = parser.parse_args().end_users // FEW * FEW

    with installation() as folder, tempfile.TemporaryDirectory() as twin:
        owners = new_token("acme", ["help"])
        token = manage("create_token", "acme", "acme-member", "bot", "--app", "shop")
        fill(owners, token)
        cookie, pages = sign_in()
        shutil.copytree(folder, twin, dirs_exist_ok=True)
        multiply(many // FEW)
        limit = {"HEARTWOOD_INDEX_MEMORY_MB": str(INDEX_MB)}
        with (
            serving(environment=limit | {"HEARTWOOD_DATA_DIR": twin}) as small,
            serving(environment=limit) as large,
        ):
            sizes = {small: FEW, large: many}
            calls = Calls(sizes, token)
            held = [compare("whoami", sizes, calls.look_up, RECALLS)]
            held += [compare("A recall", sizes, calls.recall, RECALLS)]
            wait_until_idle(sizes)
            held += [compare_page(sizes, cookie, *page) for page in pages.items()]
            # Last, because it leaves one server more background work than the other.
            held += [watch_memory(large, calls)]
        return all([*held, erase_many(min(many, ERASURES))])


def fill(owners: str, token: str) -> None:
    notes, chance = team_notes().notes, random.Random(0)
    with serving() as server:
        Client(server, owners).store([{"body": each["body"], "space": "help"} for each in notes])
        client = Client(server, token)
        for number in range(FEW):
            client.serve(name_of(number))
            for each in chance.sample(notes, FACTS_EACH):
                client.call("remember_about_user", fact=each["body"])


def sign_in() -> tuple[str, dict[str, str]]:
    from django.db import connection
    from django.test import Client as Browser
    from django.urls import reverse

    from heartwood.models import User
    from memory.models import EndUser

    browser, someone = Browser(), EndUser.objects.get(name=name_of(0))
    browser.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")
    connection.close()
    arguments = {"app": [someone.app_id], "end_user": [someone.id]}
    names = ["index", "agents", "agents_audit", "notes", "review", "apps", *arguments]
    pages = {name: reverse(f"admin:{name}", args=arguments.get(name)) for name in names}
    return f"sessionid={browser.cookies['sessionid'].value}", pages


def multiply(copies: int) -> None:
    """By SQL, with the same texts and vectors under new IDs. The chain does not record them."""
    from django.conf import settings

    from memory.models import EndUser

    def renamed(name: str, copy: int) -> str:
        return name_of(int(name.removeprefix("customer-").partition("@")[0]) + FEW * copy)

    with closing(sqlite3.connect(str(settings.DATABASES["default"]["NAME"]))) as database, database:
        database.create_function("renamed", 2, renamed)
        database.create_function("digest", 2, lambda app, name: EndUser.digest_of(UUID(app), name))
        theirs = "SELECT id FROM first_memory_note"
        for table, which in {
            "memory_enduser": "TRUE",
            "memory_space": "end_user_id IS NOT NULL",
            "memory_note": "space_id IN (SELECT id FROM first_memory_space)",
            "memory_revision": f"note_id IN ({theirs})",
            "memory_passage": f"note_id IN ({theirs})",
        }.items():
            database.execute(
                f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table} WHERE {which}"
            )
            columns = {
                row[1]: f'"{row[1]}"' for row in database.execute(f"PRAGMA table_info({table})")
            }
            columns["id"] = "NULL"
            columns |= {name: f"printf('%08x', :copy) || substr({name}, 9)" for name in IDS[table]}
            if table == "memory_enduser":
                columns["name"] = "renamed(name, :copy)"
                columns["digest"] = "digest(app_id, renamed(name, :copy))"
            database.executemany(
                f"INSERT INTO {table} SELECT {', '.join(columns.values())} FROM first_{table}",
                ({"copy": copy} for copy in range(1, copies)),
            )


class Calls:
    """Each is for a random end user."""

    def __init__(self, sizes: dict[Server, int], token: str) -> None:
        self._sizes, self._chance = sizes, random.Random(0)
        self._clients = {server: Client(server, token) for server in sizes}
        self._queries = [ask.query for ask in team_notes().asks]

    def recall(self, server: Server, turn: int) -> None:
        self._someone(server).call("recall", query=self._queries[turn % len(self._queries)])

    def look_up(self, server: Server, _: int) -> None:
        self._someone(server).call("whoami")

    def _someone(self, server: Server) -> Client:
        self._clients[server].serve(name_of(self._chance.randrange(self._sizes[server])))
        return self._clients[server]


def wait_until_idle(servers: Iterable[Server]) -> None:
    """Filing and second looks go on after the calls, and would slow whichever page came next."""
    for server in servers:
        before = -1.0
        while server.cpu_seconds() - before > 0.3:
            before = server.cpu_seconds()
            time.sleep(10)


def watch_memory(server: Server, calls: Calls) -> bool:
    peaks = []
    for _ in range(3):
        for turn in range(2 * RECALLS):
            calls.recall(server, turn)
        peaks.append(round(server.peak_memory_mb()))
    measure = f"Peak memory after each {2 * RECALLS:,} more recalls"
    return report(measure, f"{peaks} MB", "flat", holds=peaks[-1] - peaks[0] < INDEX_MB)


def compare_page(sizes: dict[Server, int], cookie: str, name: str, path: str) -> bool:
    connections = {server: HTTPConnection("127.0.0.1", server.port) for server in sizes}

    def get(server: Server, _: int) -> None:
        connections[server].request("GET", path, headers={"Cookie": cookie})
        response = connections[server].getresponse()
        response.read()
        if response.status != 200:
            raise RuntimeError(f"{path} answered {response.status}.")

    return compare(f"The page {name}", sizes, get, PAGE_VIEWS)


def compare(
    measure: str, sizes: dict[Server, int], action: Callable[[Server, int], None], turns: int
) -> bool:
    """Taking turns exposes both servers to the same noise."""
    times: dict[Server, list[float]] = {server: [] for server in sizes}
    for turn in range(turns):
        for server, taken in times.items():
            start = time.perf_counter()
            action(server, turn)
            taken.append((time.perf_counter() - start) * 1000)
    few, many = map(median, times.values())
    figure = f"{many:.1f} / {few:.1f} ms = {many / few:.2f}"
    return report(measure, figure, f"at most {SLOWER_AT_MOST}", holds=many <= SLOWER_AT_MOST * few)


def erase_many(count: int) -> bool:
    from django.db import connection

    from heartwood.actor import Actor
    from memory.accounts.end_users import find_end_user
    from memory.erasure.end_users import erase_end_user
    from memory.models import App

    app, times, rewrites = App.objects.get(), [], 0
    for number in range(count):
        start, end_user = time.perf_counter(), find_end_user(app, name_of(number))
        rewrites += erase_end_user(
            actor=Actor.operator(app.organization_id), end_user=end_user
        ).is_scrubbed
        times.append(time.perf_counter() - start)
    connection.close()
    figure = (
        f"{rewrites}. The median took {median(times) * 1000:.0f} ms, the longest {max(times):.1f} s"
    )
    return report(f"Rewrites in {count:,} erasures", figure, "a few", holds=rewrites < count / 20)


if __name__ == "__main__":
    sys.exit(not main())
