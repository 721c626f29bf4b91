import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from audit.management.chains import add_key_argument
from audit.proof.faults import Fault
from audit.proof.receipts import Receipt
from audit.proof.signed_notes import VerifierKey
from heartwood.management.base import HeartwoodCommand


class Command(HeartwoodCommand):
    help = "Check a receipt and print its row. This needs no database, data folder or network."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE")
        add_key_argument(parser)

    def handle(self, *, file: str, key: str, **options: Any) -> None:
        try:
            verifier = VerifierKey.parse(key)
            row = Receipt.read(Path(file)).verify(verifier)
        except Fault as fault:
            raise CommandError(fault.message) from fault
        self.stdout.write(f"Verified row {row['seq']} of the organization {row['log']}:")
        self.stdout.write(json.dumps(row, indent=2))
