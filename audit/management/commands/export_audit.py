from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from audit.chain.exporting import export_to_folder
from audit.management.chains import count_rows
from heartwood.actor import Actor
from heartwood.management.base import HeartwoodCommand, find_organization


class Command(HeartwoodCommand):
    help = "Write an organization's chain and a checkpoint over it, for verify_export."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("folder", metavar="DIR")

    def handle(self, *, org: str, folder: str, **options: Any) -> None:
        actor = Actor.operator(find_organization(org).id)
        checkpoint = export_to_folder(actor=actor, folder=Path(folder))
        self.stdout.write(f"Exported {count_rows(checkpoint.size)} to {folder}.")
