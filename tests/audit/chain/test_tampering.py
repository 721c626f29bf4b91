"""Each test changes the database directly, and `verify_chain` must say where and why."""

import io
import uuid
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.models import F

from audit.chain import stream
from audit.chain.signing import sign_checkpoint
from audit.chain.verification import verify_chain
from audit.models import Log
from audit.models.chain import Subtree
from audit.proof import rows
from heartwood.models import Organization
from memory.accounts.organizations import create_organization
from tests.audit.chain.chains import cut, entries, failure, grow, rewrite, run


@pytest.fixture(autouse=True)
def _forty_signed_rows(acme, monkeypatch):
    monkeypatch.setattr(stream, "BATCH_ROWS", 7)
    for size in (10, 20, 40):
        grow(acme, to=size)
        sign_checkpoint(acme.id)


def assert_caught(organization, *, seq, saying):
    assert verify_chain(organization.id).fault.seq == seq
    assert saying in failure("verify_chain", "--org", organization.slug)


def test_an_untouched_chain_verifies_and_says_how_much_is_unsigned(acme):
    grow(acme, to=43)

    assert run("verify_chain") == "acme: verified 43 rows, 3 not yet covered by a checkpoint.\n"


@pytest.mark.parametrize("seq", [0, 13, 39, 42])
def test_an_edited_row(acme, seq):
    grow(acme, to=43)
    entry = entries(acme).get(seq=seq)
    entries(acme).filter(seq=seq).update(row=entry.row.replace('"nonce":"', '"nonce":"0'))

    assert_caught(acme, seq=seq, saying=f"Row {seq} does not have its stored hash: it was edited")


@pytest.mark.parametrize("seq", [13, 42])
def test_an_edited_row_with_its_hash_updated(acme, seq):
    grow(acme, to=43)
    row = entries(acme).get(seq=seq).row.replace('"nonce":"', '"nonce":"0')
    entries(acme).filter(seq=seq).update(row=row, hash=rows.row_hash(row.encode()).hex())

    assert_caught(acme, seq=seq, saying=f"Row {seq} does not have the hash that")


@pytest.mark.parametrize("row", ["", "[]", "{}", "[" * 100_000, '{"seq":' + "9" * 5000 + "}"])
def test_a_row_replaced_by_junk(acme, row):
    entries(acme).filter(seq=5).update(row=row, hash=rows.row_hash(row.encode()).hex())

    assert_caught(acme, seq=5, saying="Row 5")


@pytest.mark.parametrize("seq", [0, 13, 14])
def test_a_removed_row(acme, seq):
    entries(acme).filter(seq=seq).delete()

    assert_caught(acme, seq=seq, saying="it was removed")


def test_reordered_rows(acme):
    for old, new in [(8, 1000), (9, 8), (1000, 9)]:
        entries(acme).filter(seq=old).update(seq=new)

    assert_caught(acme, seq=8, saying="reordered")


def test_a_row_inserted_in_the_middle(acme):
    copy = entries(acme).get(seq=3)
    entries(acme).filter(seq__gte=12).update(seq=F("seq") + 1000)
    entries(acme).filter(seq__gte=1000).update(seq=F("seq") - 999)
    copy.pk, copy.seq = None, 12
    copy.save()
    Log.objects.update(size=41)

    assert_caught(acme, seq=12, saying="inserted")


def test_a_row_inserted_after_the_head(acme):
    copy = entries(acme).get(seq=3)
    copy.pk, copy.seq = None, 77
    copy.save()

    assert_caught(acme, seq=40, saying="inserted")


def test_a_cut_off_tail_with_the_head_moved_back(acme):
    cut(acme, to=33)

    assert_caught(acme, seq=33, saying="tail was cut off")


def test_a_cut_off_tail_that_no_checkpoint_covers(acme):
    grow(acme, to=45)
    entries(acme).filter(seq__gte=42).delete()

    assert_caught(acme, seq=42, saying="tail was cut off")


def test_a_cut_off_tail_that_has_grown_back(acme):
    cut(acme, to=25)
    grow(acme, to=50)

    assert_caught(acme, seq=20, saying="rewritten, starting at one of the rows 20 to 39")


def test_a_chain_rewritten_with_fresh_hashes(acme):
    rewrite(acme, seq=14)

    assert_caught(acme, seq=10, saying="rewritten, starting at one of the rows 10 to 19")


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("event", "read.list"),
        ("time", F("time") - timedelta(microseconds=1)),
        ("user_id", uuid.uuid4()),
        ("ref", uuid.uuid4()),
        ("ref", None),
    ],
)
def test_an_indexed_column_that_disagrees(acme, column, value):
    entries(acme).filter(seq=21).update(**{column: value})

    assert_caught(acme, seq=21, saying=f"disagrees with its indexed column {column}")


def test_a_column_that_django_could_not_even_load(acme):
    nonsense = "soon" if connection.vendor == "sqlite" else "infinity"
    with connection.cursor() as cursor:
        cursor.execute("UPDATE audit_entry SET time = %s WHERE seq = 21", [nonsense])

    assert_caught(acme, seq=21, saying="indexed column time")


def test_a_row_from_another_organization(acme):
    other = entries(create_organization(slug="globex")).get()
    entries(acme).filter(seq=0).update(row=other.row, hash=other.hash, time=other.time)

    assert_caught(acme, seq=0, saying="another organization")
    assert "globex: verified" in run("verify_chain", "--org", "globex")


def test_an_organization_deleted_without_its_chain(acme):
    Organization.objects.all().delete()

    assert f"acme ({acme.id}): The organization was deleted" in failure("verify_chain")


def test_an_organization_deleted_with_its_chain_and_replaced_by_a_namesake(acme):
    entries(acme).delete()
    Log.objects.all().delete()
    Organization.objects.all().delete()
    assert "organization was deleted" in failure("verify_chain")

    create_organization(slug="acme")
    assert "organization was deleted" in failure("verify_chain", "--org", "acme")
    assert "organization was deleted" in failure("checkpoint")


def test_a_deleted_chain(acme):
    entries(acme).delete()
    Log.objects.all().delete()

    assert_caught(acme, seq=0, saying="chain was deleted")


def test_a_damaged_stored_tree_is_reported_and_can_be_rebuilt(acme):
    Subtree.objects.filter(start=0, end=32).update(hash="not a hash")
    assert "checkpoint --rebuild" in failure("verify_chain")
    assert "No checkpoint was signed" in failure("checkpoint")

    run("checkpoint", "--rebuild")

    assert "verified 40 rows" in run("verify_chain")


def test_an_unknown_organization_is_an_error():
    assert failure("verify_chain", "--org", "acmee") == "There is no organization 'acmee'."


@pytest.mark.parametrize("column", ["row", "hash", "event"])
def test_bytes_that_are_not_text(acme, column):
    grow(acme, to=43)
    create_organization(slug="globex")
    # PostgreSQL refuses such bytes, so there they are merely the wrong text.
    junk = "x'fffe'" if connection.vendor == "sqlite" else "'fffe'"
    with connection.cursor() as cursor:
        cursor.execute(f'UPDATE audit_entry SET "{column}" = {junk} WHERE seq = 41')
    output = io.StringIO()

    with pytest.raises(CommandError, match="acme: Row 41"):
        call_command("verify_chain", stdout=output)

    assert "globex: verified" in output.getvalue()
    assert "No checkpoint was signed. Row 41" in failure("checkpoint", "--org", "acme")
