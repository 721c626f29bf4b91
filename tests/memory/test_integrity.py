"""Notes that are changed directly in the database no longer match their chain rows."""

import gc
import uuid
from types import GeneratorType

import pytest
from django.db import connection
from django.db.models import F
from django.db.models.sql.compiler import cursor_iter
from django.utils import timezone

from audit.chain import stream
from audit.chain.verification import verify_chain
from memory.access import access_for_member
from memory.models import Note, Passage, Revision
from memory.notes.trash import restore_note
from tests.audit.chain.chains import failure, run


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
    monkeypatch.setattr(stream, "BATCH_ROWS", 3)

    def write(checked, rows):
        agent.edit_note(note_id=note_id, operation="append", content=f"Row {checked}.")

    assert verify_chain(acme.id, progress=write).fault is None


def test_a_note_pointed_at_no_revision(note_id):
    note = Note.objects.get(id=note_id)
    Note.objects.filter(id=note_id).update(current_id=uuid.UUID(int=0))

    assert f"{note_id} was changed: it does not show its newest" in failure("verify_chain")
    note.save()  # The test's transaction ends by checking foreign keys.


@pytest.mark.parametrize("sentences", [1, 60])
@pytest.mark.parametrize(
    "tamper",
    [
        lambda last: last.update(start=F("start") + len("Never ")),
        lambda last: last.update(end=F("end") - 3),
        lambda last: last.update(end=F("end") + 3),
        lambda last: last.delete(),
        lambda last: Passage.objects.create(note=last.get().note, start=6, end=20, asks=False),
    ],
    ids=["start", "end", "overrun", "deleted", "added"],
)
def test_passages_that_misquote_a_note(agent, sentences, tamper):
    body = "\n\n".join(["Never restart the ledger (重试 🙂) while the banks settle."] * sentences)
    agent.create_notes(notes=[{"body": body}])
    assert "verified" in run("verify_chain")
    last = Passage.objects.latest("id")

    tamper(Passage.objects.filter(id=last.id))

    assert f"{last.note_id} was changed: its passages" in failure("verify_chain")


@pytest.mark.parametrize("moves", range(4))
def test_a_trash_flag_that_no_row_records(owner, agent, note_id, moves):
    agent.delete_note(note_id=agent.create_note(body="Rightly in the trash.")["note_id"])
    for move in range(moves):
        if move % 2:
            restore_note(access=access_for_member(owner.membership), note_id=uuid.UUID(note_id))
        else:
            agent.delete_note(note_id=note_id)
    assert "verified" in run("verify_chain")

    Note.objects.filter(id=note_id).update(trashed_at=None if moves % 2 else timezone.now())

    assert f"{note_id} was changed: no row records its move" in failure("verify_chain")


@pytest.mark.parametrize("column", ["occurred_at", "body"])
def test_an_unreadable_revision_is_named_and_leaves_no_cursor_open(acme, note_id, column):
    on_sqlite = {"occurred_at": "'9999-99-99'", "body": "CAST(x'fffe' AS TEXT)"}
    nonsense = on_sqlite[column] if connection.vendor == "sqlite" else "'infinity'"
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE memory_revision SET {column} = {nonsense} WHERE number = 2")
    gc.collect()

    fault = verify_chain(acme.id).fault

    assert f"revision 2 of the note {note_id}, which was changed" in fault.message
    generators = filter(lambda each: type(each) is GeneratorType, gc.get_objects())
    assert not [
        each for each in generators if each.gi_code is cursor_iter.__code__ and each.gi_frame
    ]
