from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from audit.chain.backup import restore_backup
from audit.chain.signing import SigningRefused, sign_checkpoint, slug_of
from audit.chain.verification import verify_chain
from audit.management.chains import describe_report, find_chains
from heartwood.management.base import HeartwoodCommand
from heartwood.server.process import check_and_migrate


class Command(HeartwoodCommand):
    help = "Restore and verify a SQLite installation. Stop its servers and workers first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", help="A folder that backup wrote.")
        parser.add_argument(
            "--replace", action="store_true", help="Set an existing database and keys aside."
        )

    def handle(self, *, folder: str, replace: bool, **options: Any) -> None:
        set_aside = restore_backup(Path(folder), replace=replace)
        self.stdout.write(f"Restored {folder}.")
        if set_aside:
            self.stdout.write(
                f"What it replaced is in {set_aside}. Erasure does not reach that folder, "
                "so move or delete it soon."
            )
        check_and_migrate()
        for log_id, name in find_chains(None).items():
            try:
                sign_checkpoint(log_id)
            except SigningRefused as refusal:
                self.stdout.write(
                    f"{name}: {refusal.message} If the backup's age explains that, run: "
                    f"accept_gap {slug_of(log_id) or log_id}"
                )
            self.stdout.write(f"{name}: {describe_report(verify_chain(log_id))}")
