"""Calls that are costly to answer, or to refuse."""

import io
import random
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import reverse

from benchmarks.neighbours.stores import fill, prose
from benchmarks.neighbours.trial import Input, Scene

MIB = 2**20


def _together(count: int, action: Callable[[int], object]) -> Callable[[], object]:
    def run() -> object:
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(action, range(count)))

    return run


def combining_marks(scene: Scene) -> Callable[[], object]:
    client, body = scene.tenant().client(), "a" + "\u0301\u0316" * scene.scaled(100_000)
    return lambda: client.call("create_note", body=body)


def alternating_facts(scene: Scene) -> Callable[[], object]:
    tenant = scene.tenant()
    fill(tenant.token, "personal", [f"Fact {number} stands." for number in range(40_000)])
    client = tenant.client()
    client.call("recall", query="warm up")

    def alternate() -> None:
        last: list[str] = []
        for colour in ["red", "green"] * scene.scaled(100):
            fact = f"The build is {colour}."
            last = [client.call("remember_about_user", fact=fact, supersedes=last)["note_id"]]

    return alternate


def long_chain(scene: Scene) -> Callable[[], object]:
    client, last = scene.tenant().client(), list[str]()
    for number in range(scene.scaled(1000)):
        last = [client.call("create_note", body=f"Step {number}", supersedes=last)["note_id"]]
    newest = client.call("create_note", body="The last step")["note_id"]
    return lambda: client.call("edit_note", note_id=newest, supersedes=last)


def appends(scene: Scene) -> Callable[[], object]:
    tenant = scene.tenant()
    (note_id,) = fill(tenant.token, "personal", [prose(scene.scaled(866_000))])

    def append(agent: int) -> None:
        client = tenant.client()
        for line in range(3):
            content = f"Agent {agent} finished step {line}."
            client.call("edit_note", note_id=note_id, operation="append", content=content)

    return _together(12, append)


def _refused_tags(scene: Scene, tags: bytes) -> Callable[[], object]:
    tenant, body = scene.tenant(), b'{"body": "x", "tags": %s}' % tags

    def send(_: int) -> None:
        status, reply = tenant.post("/api/v1/tools/create_note", body)
        if status not in (400, 413):
            raise RuntimeError(f"It was answered with {status}: {reply[:200]!r}")

    return _together(8, send)


def nested_tags(scene: Scene) -> Callable[[], object]:
    return _refused_tags(scene, b"[" + b"[]," * scene.scaled(16 * MIB // 3 - 20) + b"[]]")


def tags_with_commas(scene: Scene) -> Callable[[], object]:
    return _refused_tags(scene, b'"' + b"ab," * scene.scaled(16 * MIB // 3 - 20) + b'"')


def row_of_commas(scene: Scene) -> Callable[[], object]:
    tenant, packed = scene.tenant(), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("rows.csv", "title,body\n" + "," * scene.scaled(31 * MIB))
    upload = SimpleUploadedFile("rows.zip", packed.getvalue())
    body = encode_multipart(BOUNDARY, {"space": "personal", "uploads": upload})
    headers = {
        "Cookie": tenant.cookie(),
        "X-CSRFToken": "x" * 32,
        "Content-Type": MULTIPART_CONTENT,
    }

    def send(_: int) -> None:
        status, page = tenant.post(reverse("admin:transfer"), body, headers)
        if b"too long to be a note" not in page:
            raise RuntimeError(f"The upload was answered with {status}, and without the cause.")

    return _together(8, send)


def recalls_of_long_notes(scene: Scene) -> Callable[[], object]:
    tenant = scene.tenant()
    fill(tenant.token, "personal", [prose(scene.scaled(1_000_000), seed) for seed in range(20)])

    def recall(_: int) -> None:
        if not tenant.client().call("recall", query="restart the queue worker")["results"]:
            raise RuntimeError("Nothing was found.")

    recall(0)
    return _together(16, recall)


def query_of_codes(scene: Scene) -> Callable[[], object]:
    spaces = [f"space-{number}" for number in range(300)]
    tenant, chance = scene.tenant(spaces), random.Random(0)
    for space in spaces:
        fill(tenant.token, space, [f"Ticket A-{chance.randrange(999)} is open." for _ in range(5)])
    client = tenant.client()
    client.call("recall", query="warm up")
    query = " ".join(f"{'ABCDEFGHIJ'[n % 10]}-{n}" for n in range(999))[: scene.scaled(4000)]
    return lambda: client.call("recall", query=query)


INPUTS: list[Input] = [
    *(combining_marks, alternating_facts, long_chain, appends),
    *(nested_tags, tags_with_commas, row_of_commas, recalls_of_long_notes, query_of_codes),
]
