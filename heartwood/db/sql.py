"""Plain SQL for the statements of a recall and its judging. Use the ORM elsewhere.

The ORM takes about ten times longer to build one of these than the database takes to run it, and
together they cost more than the embedding model. Each must read the same on both databases.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.utils import CursorWrapper

Fields = list["models.Field[Any, Any]"]


def run(statement: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Pass a UUID as its `hex`. Read one with `as_uuid`, and a time with `as_moment`."""
    with _cursor() as cursor:
        cursor.execute(statement, parameters)
        rows: list[tuple[Any, ...]] = cursor.fetchall() if cursor.description else []
    return rows


def as_uuid(value: str | UUID) -> UUID:
    return UUID(value) if isinstance(value, str) else value


def as_moment(value: datetime) -> datetime:
    return value if value.tzinfo else value.replace(tzinfo=UTC)


def insert(*rows: models.Model) -> None:
    """Like `save`, without signals, and without fetching a key that the database makes up."""
    if rows:
        _write(rows, *_insert_statement(type(rows[0])))


def update(*rows: models.Model, names: tuple[str, ...]) -> None:
    """Like `save` with `update_fields`, without signals."""
    if rows:
        _write(rows, *_update_statement(type(rows[0]), names))


def _write(rows: Sequence[models.Model], statement: str, fields: Fields) -> None:
    database = connections[DEFAULT_DB_ALIAS]
    values = [
        [each.get_db_prep_save(each.pre_save(row, True), database) for each in fields]
        for row in rows
    ]
    if len(values) == 1:
        run(statement, values[0])
    else:
        with _cursor() as cursor:
            cursor.executemany(statement, values)


def _cursor() -> CursorWrapper:
    database = connections[DEFAULT_DB_ALIAS]
    return getattr(database, "cursor_that_keeps_plans", database.cursor)()


@cache
def _insert_statement(model: type[models.Model]) -> tuple[str, Fields]:
    fields = [each for each in model._meta.concrete_fields if each is not model._meta.auto_field]
    columns = ", ".join(f'"{each.column}"' for each in fields)
    values = ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({values})', fields


@cache
def _update_statement(model: type[models.Model], names: tuple[str, ...]) -> tuple[str, Fields]:
    fields, key = (
        [each for each in model._meta.concrete_fields if each.name in names],
        model._meta.pk,
    )
    columns = ", ".join(f'"{each.column}" = %s' for each in fields)
    statement = f'UPDATE "{model._meta.db_table}" SET {columns} WHERE "{key.column}" = %s'
    return statement, [*fields, key]
