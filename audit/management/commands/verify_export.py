from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from audit.management.chains import add_key_argument, count_rows, describe_gaps
from audit.proof.checkpoints import Checkpoint
from audit.proof.exports import verify_export
from audit.proof.faults import Fault
from audit.proof.files import read_small_file
from audit.proof.signed_notes import VerifierKey
from heartwood.management.base import HeartwoodCommand


class Command(HeartwoodCommand):
    help = "Check an export of a chain. This needs no database, data folder or network."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR")
        add_key_argument(parser)
        parser.add_argument(
            "--checkpoint",
            metavar="FILE",
            help="An older checkpoint that you kept. The export must begin with its rows.",
        )

    def handle(self, *, folder: str, key: str, checkpoint: str | None, **options: Any) -> None:
        try:
            verifier, older = VerifierKey.parse(key), None
            if checkpoint is not None:
                # It may have been pasted from the console into an editor.
                note = read_small_file(Path(checkpoint)).replace("\r\n", "\n").strip() + "\n"
                older = Checkpoint.open(note, verifier, called="The older checkpoint")
            export = verify_export(Path(folder), verifier, older=older)
        except Fault as fault:
            raise CommandError(fault.message) from fault
        self.stdout.write(
            f"Verified {count_rows(export.checkpoint.size)} of the organization "
            f"{export.checkpoint.log_id}, up to {export.last_time}.{describe_gaps(export.gaps)}"
        )
        if older:
            self.stdout.write(f"They begin with the older checkpoint's {count_rows(older.size)}.")
