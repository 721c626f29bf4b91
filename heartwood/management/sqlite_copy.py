"""Copies a SQLite installation's database into an empty PostgreSQL one, value for value.

Django's dumpdata would round times to milliseconds, and the chain commits to microseconds.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import (
    DEFAULT_DB_ALIAS,
    OperationalError,
    connection,
    connections,
    models,
    transaction,
)

from heartwood.errors import Conflict, Invalid
from heartwood.management.base import has_unapplied_migrations
from heartwood.models import Organization, User

SOURCE = "sqlite_source"
BATCH = 2000


@contextmanager
def sqlite_source(path: Path) -> Iterator[None]:
    """Open the file so that no other process can, which proves that its servers are stopped."""
    if not path.is_file():
        raise Invalid(f"There is no SQLite file at {path}.")
    config = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(path),
        "OPTIONS": {"timeout": 1, "init_command": "PRAGMA locking_mode=EXCLUSIVE"},
    }
    connections.settings[SOURCE] = connections.configure_settings({DEFAULT_DB_ALIAS: config})[
        DEFAULT_DB_ALIAS
    ]
    try:
        _check_source(path)
        yield
    finally:
        connections[SOURCE].close()
        del connections.settings[SOURCE]


def _check_source(path: Path) -> None:
    try:
        is_behind = has_unapplied_migrations(SOURCE)
    except OperationalError as error:
        raise Conflict(f"Cannot open {path}: {error}. Stop every server and worker.") from error
    if is_behind:
        raise Invalid(f"{path} is not at this version. Run migrate on it first.")


@transaction.atomic
def copy_all_tables() -> int:
    """Return how many rows were copied. It copies all or nothing."""
    if Organization.objects.exists() or User.objects.exists():
        raise Conflict("The database at DATABASE_URL is in use. Give an empty one.")
    all_models = apps.get_models(include_auto_created=True)
    tables = [model._meta.db_table for model in all_models]
    # Migrating has made content types and permissions, perhaps under other IDs.
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))
    copied = sum(map(_copy_table, all_models))
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), all_models):
            cursor.execute(statement)
    return copied


def _copy_table(model: type[models.Model]) -> int:
    fields = [field for field in model._meta.concrete_fields if not field.generated]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    source = model._base_manager.using(SOURCE).values_list(*(field.attname for field in fields))
    count = 0
    with (
        connection.cursor() as cursor,
        cursor.copy(f'COPY "{model._meta.db_table}" ({columns}) FROM STDIN') as copy,
    ):
        for row in source.iterator(BATCH):
            copy.write_row([_plain(field, value) for field, value in zip(fields, row, strict=True)])
            count += 1
    return count


def _plain(field: "models.Field[Any, Any]", value: object) -> object:
    is_json = isinstance(field, models.JSONField) and not (value is None and field.null)
    return json.dumps(value) if is_json else value
