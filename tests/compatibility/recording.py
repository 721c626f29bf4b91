"""Records a release: its surface, and a small installation that it wrote on each database.

    git worktree add ../release COMMIT
    .venv/bin/python -m tests.compatibility.recording ../release format-N

The release's own code writes everything, through its commands, API and console. A recording is
never made again: it stands for what users have.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import httpx2

from tests.compatibility import seeded
from tests.support.agents import HttpAgent
from tests.support.installation import Installation
from tests.support.jev import FakeJev
from tests.support.processes import eventually
from tests.support.services import Postgres, postgres_program, running

HERE = Path(__file__).parent
RELEASES = sorted(HERE.glob("format-*"))
UPLOADS = {
    "runbook.md": "---\ntitle: Restarting the café's till\ntags: [ops]\nowner: Zoë\n---\n"
    + "Hold the red button until the till beeps twice, and then count the float again.\n\n" * 9,
    "facts.csv": "id,body,date\n1,Lunch is at noon.,2026-03-01\n2,Parking is free.,2026-03-02\n",
}
KEYED_WRITE = {"body": "Releases go out on Tuesdays.", "title": "Releases", "idempotency_key": "k"}
UNANSWERED = "Who repairs the espresso machine?"
RESOLVED = "Where is the fire assembly point?"
DISMISSED = "weather tomorrow"
UNFILED = "Which plants need watering?"
COUNT_ROWS = """
import json; from django.apps import apps
labels = ("heartwood", "audit", "judge", "memory")
ours = [model for model in apps.get_models(True) if model._meta.app_label in labels]
print(json.dumps({model._meta.db_table: model._base_manager.count() for model in ours}))
"""


class Console:
    """A signed-in member of a real server."""

    def __init__(self, server, username):
        self.http = httpx2.Client(
            base_url=f"{server.url}/console/", follow_redirects=True, trust_env=False, timeout=120
        )
        self.get("login/")
        self.post("login/", username=username, password=seeded.secret(username))

    def get(self, path):
        return self.http.get(path).raise_for_status().text

    def post(self, path, files=None, **fields):
        fields["csrfmiddlewaretoken"] = self.http.cookies["csrftoken"]
        return self.http.post(path, data=fields, files=files).raise_for_status().text

    def upload(self):
        files = [("uploads", (name, text.encode())) for name, text in UPLOADS.items()]
        page = self.post("import-export/", files, space="team")
        # The first release had no preview.
        if waiting := re.search(r'action="/console/(import-export/uploads/[^/]+/)"', page):
            return self.post(waiting[1], space="team", seen=_seen_on(page), **{"import": "yes"})
        return page


def _seen_on(page):
    return "".join(re.findall(r'name="seen" value="(.*?)"', page))


def shell(installation, code):
    return installation.manage("shell", "--verbosity=0", "--command", code).stdout


def _set_up(installation):
    seeded.write_keys(installation.data_dir / "keys")
    for command in [
        "migrate",
        "create_org acme",
        "create_member acme ada --admin",
        "create_member acme ben",
        "create_space acme team --member ada --reader ben",
        "create_token acme ada coder --clearance restricted",
        "create_token acme ben reader --scope read --space team",
    ]:
        installation.manage(*command.split())
    digests = {
        name: hashlib.sha256(seeded.token(name).encode()).hexdigest()
        for name in ("coder", "reader")
    }
    shell(
        installation,
        f"for name, digest in {digests}.items():\n"
        "    Token.objects.filter(name=name).update(digest=digest)\n"
        f"ada = User.objects.get(username='ada'); ada.set_password('{seeded.secret('ada')}')\n"
        "ada.save()",
    )


def _write_notes(agent, console):
    def write(body, **labels):
        return agent.create_note(body=body, space="team", **labels)["note_id"]

    releases = agent.create_note(**KEYED_WRITE, space="team")["note_id"]
    agent.edit_note(note_id=releases, operation="append", content="Never on Fridays.", tags=["ops"])
    old = agent.remember_about_project(space="team", fact="The job queue runs on RabbitMQ.")
    agent.remember_about_project(
        space="team", fact="The job queue now runs on Redis.", supersedes=[old["note_id"]]
    )
    agent.remember_about_user(fact="Ada is allergic to peanuts. 花生")
    write("Salary bands are reviewed in May.", classification="confidential", category="people")
    agent.delete_note(note_id=write("The old wiki is read-only."))
    erased = write("A note that is erased.")
    preview = console.post("erase/", by="note", note=erased)
    console.post("erase/", by="note", note=erased, confirm="yes", seen=_seen_on(preview))
    console.upload()
    console.post("context/add/", note_id=releases, space="team", set_name="Basics")
    console.post("inspector/save/", query="When do releases go out?", needed=releases, tags="ops")
    eventually(lambda: not agent.whoami()["pending_embeddings"])
    return releases


def _make_blind_spots(agent, console):
    def spots(status):
        return console.get(f"agents/audit/blind-spots/?status={status}")

    # The longest period, so that the lines outlast the releases that must open them.
    retention = "agents/audit/retention/"
    console.post(retention, days=3650, seen=_seen_on(console.get(retention)))
    for _ in range(2):
        agent.search(query=DISMISSED)
    path = eventually(lambda: re.search(r"agents/audit/blind-spots/[^/]+/dismiss/", spots("open")))
    console.post(path[0])
    for query in [UNANSWERED, RESOLVED] * 2:
        agent.recall(query=query)
    eventually(lambda: RESOLVED in spots("open"))
    agent.create_note(body="The fire assembly point is the north car park.")
    eventually(lambda: RESOLVED in spots("resolved"))


def _live(installation, jev):
    """Returns what a later release must still show."""
    server = installation.serve()
    agents = {name: HttpAgent(seeded.token(name), server.url) for name in ("coder", "reader")}
    agent, console = agents["coder"], Console(server, "ada")
    releases = _write_notes(agent, console)
    _make_blind_spots(agent, console)
    installation.manage("checkpoint")
    recall = agent.recall(query="Which job queue do we use?", space="team", max_age_days=36_500)
    installation.manage("set_judge", "acme", "--mode", "on")
    eventually(lambda: agent.recall(query="releases")["ranker_reason"] is None)
    judged = agent.recall(query="When do releases go out?")
    installation.manage("set_judge", "acme", "--mode", "off")

    listed = agent.list_notes(include_superseded=True)["notes"]
    reads = [
        ("coder", "list_notes", {"include_superseded": True}),
        ("reader", "list_notes", {}),
        ("reader", "whoami", {}),
        ("reader", "load_context", {}),
        ("coder", "get_note", {"note_id": releases, "revision": 1}),
        *(("coder", "get_note", {"note_id": note["note_id"]}) for note in listed),
        *(("coder", "explain_recall", {"recall_id": r["recall_id"]}) for r in (recall, judged)),
    ]
    facts = {
        "reads": [[*read, agents[read[0]].call(read[1], **read[2])] for read in reads],
        "keyed_note_id": releases,
        "receipt": agent.get_receipt(recall_id=recall["recall_id"]),
        "decision_id": judged["results"][0]["decision_id"],
        "judge_request": jev.received[-1].body.decode(),
    }
    server.stop()
    return facts


def _record_installation(checkout, folder, database_url=""):
    with tempfile.TemporaryDirectory() as scratch, FakeJev() as jev:
        installation = Installation(
            scratch,
            checkout=checkout,
            HEARTWOOD_DATA_DIR=Path(scratch, "data"),
            DATABASE_URL=database_url,
            **jev.environment,
        )
        try:
            _set_up(installation)
            facts = _live(installation, jev)
        finally:
            installation.close()
        # With no server running, this call's line is left waiting to be filed.
        shell(
            installation,
            "from django.test import Client\n"
            f"Client().post('/api/v1/tools/recall', {{'query': '{UNFILED}'}}, 'application/json',"
            f" headers={{'Authorization': 'Bearer {seeded.token('coder')}'}})",
        )
        member = ["--org", "acme", "--user", "ada", "--space", "team"]
        installation.manage("export_notes", folder / "notes", *member)
        installation.manage("export_audit", "acme", folder / "export")
        if database_url:
            dump = [postgres_program("pg_dump"), "--inserts", "--no-owner", database_url]
            lines = subprocess.check_output(dump, text=True).splitlines(keepends=True)
            (folder / "dump.sql").write_text(
                "".join(line for line in lines if not re.match(r"\\(un)?restrict ", line))
            )
        else:
            installation.manage("backup", folder / "backup")
            shutil.rmtree(folder / "backup" / "keys")
            shutil.copy(installation.data_dir / "heartwood.sqlite3", folder)
        shutil.copytree(installation.data_dir / "checkpoints", folder / "checkpoints")
        facts["key"] = installation.manage("audit_key").stdout.strip()
        facts["rows"] = json.loads(shell(installation, COUNT_ROWS))
        (folder / "facts.json").write_text(json.dumps(facts, indent=1))


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def record(checkout, target):
    target.mkdir()
    with tempfile.TemporaryDirectory() as scratch, running(Postgres, durable=False) as postgres:
        described = subprocess.check_output(
            [sys.executable, HERE / "surface.py"],
            cwd=checkout,
            env=os.environ | {"HEARTWOOD_DATA_DIR": scratch},
        )
        (target / "surface.json").write_bytes(described + b"\n")
        for name, url in [("sqlite", ""), ("postgresql", postgres.create_database("release"))]:
            folder = Path(scratch, name)
            folder.mkdir()
            _record_installation(checkout, folder, url)
            with tarfile.open(target / f"{name}.tar.xz", "w:xz") as archive:
                archive.add(folder, ".", filter=_anonymous)


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve(), HERE / sys.argv[2])
