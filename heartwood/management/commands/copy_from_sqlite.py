from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection

from heartwood.management.base import HeartwoodCommand
from heartwood.management.sqlite_copy import copy_all_tables, sqlite_source
from heartwood.server.process import check_and_migrate


class Command(HeartwoodCommand):
    help = "Copy a stopped SQLite installation into the empty PostgreSQL database at DATABASE_URL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", nargs="?", type=Path, help="Default: the SQLite file in the data folder."
        )

    def handle(self, *, file: Path | None, **options: Any) -> None:
        if connection.vendor != "postgresql":
            raise CommandError("Set DATABASE_URL to the PostgreSQL database to copy into.")
        file = file or settings.SQLITE_FILE
        with sqlite_source(file):
            check_and_migrate()
            self.stdout.write(f"Copied {copy_all_tables():,} rows.")
        call_command("verify_chain", stdout=self.stdout)
        self.stdout.write(f"Delete {file} when you no longer need it. Erasure will not reach it.")
