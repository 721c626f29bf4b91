"""Grows chains, and tampers with them as someone with access to the database would."""

import io
import json
import uuid

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction

from audit import chain
from audit.chain import tree
from audit.chain.stream import read_rows
from audit.models import Entry, Log
from audit.proof import rows
from audit.proof.walk import Walk
from heartwood.actor import Actor
from memory import events


def grow(organization, *, to):
    with transaction.atomic():
        for number in range(Log.objects.get(id=organization.id).size, to):
            actor = Actor.system(organization.id)
            chain.append(events.SEARCHED, actor=actor, data={"n": number}, ref=uuid.uuid4())


def entries(organization):
    return Entry.objects.filter(log_id=organization.id).order_by("seq")


def cut(organization, *, to):
    """Drop the tail, and move the head back so that the chain is consistent with itself."""
    entries(organization).filter(seq__gte=to).delete()
    Log.objects.filter(id=organization.id).update(
        size=to, last_hash=entries(organization).last().hash
    )


def rewrite(organization, *, seq):
    """Change one row, then recompute every later hash, the head and the stored tree."""
    previous = None
    for entry in entries(organization).filter(seq__gte=seq):
        fields = json.loads(entry.row)
        fields |= {"prev": previous} if previous else {"data": {"forged": True}}
        entry.row = rows.encode(fields)
        entry.hash = previous = rows.row_hash(entry.row.encode()).hex()
        entry.save()
    Log.objects.filter(id=organization.id).update(last_hash=previous)
    for batch in read_rows(Walk(organization.id), until=entry.seq + 1):
        tree.store(organization.id, batch)


def run(command, *arguments):
    output = io.StringIO()
    call_command(command, *map(str, arguments), stdout=output)
    return output.getvalue()


def failure(command, *arguments):
    with pytest.raises(CommandError) as raised:
        run(command, *arguments)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def set_column(organization, seq, column, sql_value):
    """Puts in what Django would not, such as text in place of a time."""
    with connection.cursor() as cursor:
        statement = (
            f'UPDATE audit_entry SET "{column}" = {sql_value} WHERE seq = %s AND log_id = %s'
        )
        cursor.execute(statement, [seq, organization.id.hex])


def unloadable_columns():
    """PostgreSQL refuses bytes that are not text, so there they are merely the wrong text."""
    if connection.vendor == "sqlite":
        return [("time", "'soon'"), ("user_id", "'nobody'"), ("row", "x'fffe'"), ("hash", "x'ff'")]
    return [("time", "'infinity'"), ("row", "'fffe'"), ("hash", "'ff'")]
