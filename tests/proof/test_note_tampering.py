"""Notes that are changed directly in the database no longer match their chain rows."""

import uuid

import pytest
from django.db import connection

from audit import reading
from audit.verification import verify_chain
from memory.models import Note, Revision
from tests.proof.chains import failure, run


@pytest.fixture
def note_id(agent, team):
    agent.create_notes(
        notes=[{"body": f"Größe {number} 重试", "tags": ["a"]} for number in range(3)]
    )
    note_id = agent.create_note(body="Retry three times.")["note_id"]
    agent.edit_note(note_id=note_id, operation="replace", content="Retry five times.")
    run("checkpoint")
    assert "verified" in run("verify_chain")
    return note_id


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize(
    "change", [{"body": "Never retry."}, {"title": "Old"}, {"classification": 0}, {"salt": ""}]
)
def test_changed_text_or_labels(note_id, number, change):
    Revision.objects.filter(note_id=note_id, number=number).update(**change)

    assert f"revision {number} of the note {note_id}, which was changed" in failure("verify_chain")


def test_a_column_that_django_could_not_even_load(note_id):
    nonsense = "soon" if connection.vendor == "sqlite" else "infinity"
    with connection.cursor() as cursor:
        cursor.execute("UPDATE memory_revision SET occurred_at = %s WHERE number = 2", [nonsense])

    assert f"revision 2 of the note {note_id}, which was changed" in failure("verify_chain")


def test_a_note_deleted_without_an_erasure(note_id):
    Note.objects.filter(id=note_id).delete()

    assert f"{note_id}, which was deleted" in failure("verify_chain")


def test_a_note_moved_to_a_shared_space(note_id, team):
    Note.objects.filter(id=note_id).update(space=team)

    assert f"{note_id}, which was moved" in failure("verify_chain")


def test_a_note_pointed_back_at_an_old_revision(note_id):
    Note.objects.filter(id=note_id).update(current=Revision.objects.get(note_id=note_id, number=1))

    assert f"{note_id} was changed: it does not show its newest" in failure("verify_chain")


def test_a_revision_that_no_row_records(note_id):
    forged = Revision.objects.get(note_id=note_id, number=2)
    forged.id, forged.number, forged.body = uuid.uuid4(), 3, "Never retry."
    Revision.objects.bulk_create([forged])
    Note.objects.filter(id=note_id).update(current=forged)

    assert f"Revision 3 of the note {note_id} was put into the database" in failure("verify_chain")


def test_writes_during_a_verification_are_no_fault(acme, agent, note_id, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_ROWS", 3)

    def write(checked, rows):
        agent.edit_note(note_id=note_id, operation="append", content=f"Row {checked}.")

    assert verify_chain(acme.id, progress=write).fault is None
