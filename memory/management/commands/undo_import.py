from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from heartwood.errors import NotFound
from heartwood.management.base import HeartwoodCommand, confirm
from memory.access import access_for_member
from memory.management.members import acting_member
from memory.transfer.taking_back import Standing, count_standings, own_imports, take_back


class Command(HeartwoodCommand):
    help = "Take back an import, after a preview. Later work on its notes stays."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("import_id", metavar="ID", type=UUID, help="As import_notes gave it.")
        parser.add_argument("--org", required=True)
        parser.add_argument("--user", required=True, help="The member who imported.")
        parser.add_argument("--yes", action="store_true", help="Do not ask for confirmation.")

    def handle(self, *, import_id: UUID, org: str, user: str, yes: bool, **options: Any) -> None:
        access = access_for_member(acting_member(org, user, None))
        if (run := own_imports(access).filter(id=import_id).first()) is None:
            raise NotFound(f"{user} has no import {import_id}.")
        if not yes:
            now = count_standings(access, run)
            self.stdout.write(
                f"This would move {now[Standing.CREATED]:,} of its notes to the trash, "
                f"and give {now[Standing.UPDATED]:,} their earlier text."
            )
            confirm("Take the import back?", otherwise="Nothing was taken back.")
        take_back(access=access, run=run)
        counts = [f"{count:,} {name}" for name, count in count_standings(access, run).items()]
        self.stdout.write(f"Its notes: {', '.join(counts) or 'none are left'}.")
