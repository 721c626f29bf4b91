"""One organization's backlog, beside which another's background work must still get done."""

import time
from collections.abc import Callable
from uuid import UUID, uuid4

from audit.models.retrieval import BlindSpot, Status
from benchmarks.harness import BULK, Client
from benchmarks.neighbours.stores import prose
from benchmarks.neighbours.trial import Input, Scene, Tenant
from memory.inspector.checks import save_check
from memory.models import CheckState, RecallCheck
from memory.recall.question import Question

BACKLOG = 2000
PATIENCE_SECONDS = 60
QUESTION = "Who approves purchase orders?"
ANSWER = "Purchase orders are approved by the head of finance."


def _wait_for(what: str, is_done: Callable[[], object], meanwhile: Callable[[], object]) -> None:
    started = time.perf_counter()
    while not is_done():
        if time.perf_counter() - started > PATIENCE_SECONDS:
            raise RuntimeError(f"{what} did not happen.")
        meanwhile()
        time.sleep(0.2)
    print(f"     {what} after {time.perf_counter() - started:.1f} s")


def _check_of(tenant: Tenant) -> tuple[RecallCheck, str]:
    note_id = tenant.client().call("create_note", body=ANSWER)["note_id"]
    question, needed = Question(query=QUESTION), [UUID(note_id)]
    check = save_check(
        membership=tenant.membership, token=None, question=question, needed_ids=needed
    )
    return check, note_id


def many_checks(scene: Scene) -> Callable[[], object]:
    noisy, other = scene.tenant(), scene.tenant()
    (copy, _), (check, note_id) = _check_of(noisy), _check_of(other)
    for _ in range(scene.scaled(BACKLOG)):
        copy.id = uuid4()
        copy.save(force_insert=True)
    failing = RecallCheck.objects.filter(id=check.id, state=CheckState.FAILING)

    def run() -> None:
        client = noisy.client()
        client.call("create_note", body="It changes")
        other.client().call("delete_note", note_id=note_id)
        _wait_for(
            "The other's check failed",
            failing.exists,
            lambda: client.call("create_note", body="Again"),
        )
        RecallCheck.objects.filter(organization__slug=noisy.slug).delete()

    return run


def _spot_of(tenant: Tenant) -> BlindSpot:
    for _ in range(2):
        tenant.client().call("recall", query=QUESTION)
    spots = BlindSpot.objects.filter(trail__organization__slug=tenant.slug, misses=2)
    while not spots.exists():
        time.sleep(0.2)
    return spots.get()


def many_blind_spots(scene: Scene) -> Callable[[], object]:
    noisy, other = scene.tenant(), scene.tenant()
    copy, spot = _spot_of(noisy), _spot_of(other)
    variant = copy.variants.get()
    for _ in range(scene.scaled(BACKLOG)):
        copy.id, copy.checked_at, variant.pk = uuid4(), None, None
        copy.save(force_insert=True)
        variant.spot = copy
        variant.save()
    resolved = BlindSpot.objects.filter(id=spot.id, status=Status.RESOLVED)

    def run() -> None:
        client = noisy.client()
        client.call("create_note", body="It changes")
        other.client().call("create_note", body=ANSWER)
        _wait_for(
            "The other's spot was resolved",
            resolved.exists,
            lambda: client.call("create_note", body="Again"),
        )
        BlindSpot.objects.filter(trail=copy.trail).update(watched=False)

    return run


def bulk_import(scene: Scene) -> Callable[[], object]:
    noisy, other = scene.tenant().client(), scene.tenant().client()
    notes = [{"body": prose(150, seed)} for seed in range(BULK)]

    def is_embedded(client: Client) -> Callable[[], bool]:
        return lambda: not client.call("whoami")["pending_embeddings"]

    def run() -> None:
        for _ in range(scene.scaled(10)):
            noisy.call("create_notes", notes=notes)
        other.call("create_notes", notes=[{"body": ANSWER}])
        _wait_for("The other's note was embedded", is_embedded(other), lambda: None)
        _wait_for("The import was embedded", is_embedded(noisy), lambda: None)

    return run


INPUTS: list[Input] = [many_checks, many_blind_spots, bulk_import]
