from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from audit.chain.backup import take_backup
from audit.chain.health import health_of
from audit.management.chains import find_chains
from heartwood.management.base import HeartwoodCommand


class Command(HeartwoodCommand):
    help = "Copy a SQLite installation's database, keys and checkpoints, even while it runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", help="A new or empty folder.")

    def handle(self, *, folder: str, **options: Any) -> None:
        take_backup(Path(folder).absolute())
        self.stdout.write(f"Backed up to {folder}. It holds every note and key: keep it private.")
        for log_id, name in find_chains(None).items():
            health = health_of(log_id)
            if fault := health.verification_fault or health.signing_fault:
                self.stderr.write(f"{name}: keep older backups, as this chain has a fault. {fault}")
