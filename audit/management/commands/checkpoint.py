from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from audit.chain.signing import SigningRefused, sign_checkpoint
from audit.management.chains import count_rows, find_chains
from heartwood.management.base import HeartwoodCommand


class Command(HeartwoodCommand):
    help = "Sign a checkpoint of each organization's chain, if it still extends the last one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--org", help="Only this organization.")
        parser.add_argument(
            "--rebuild", action="store_true", help="Make the stored Merkle tree anew from the rows."
        )

    def handle(self, *, org: str | None, rebuild: bool, **options: Any) -> None:
        failures = []
        for log_id, name in find_chains(org).items():
            try:
                checkpoint = sign_checkpoint(log_id, rebuild=rebuild)
            except SigningRefused as refusal:
                failures.append(f"{name}: {refusal.message}")
            else:
                self.stdout.write(f"{name}: the checkpoint covers {count_rows(checkpoint.size)}.")
        if failures:
            raise CommandError(" ".join(failures))
