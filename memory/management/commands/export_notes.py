from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.template.defaultfilters import pluralize

from heartwood.management.base import HeartwoodCommand
from memory.access import access_for_member
from memory.management.members import acting_member, add_member_arguments
from memory.models import PERSONAL
from memory.transfer.exporting import export_to_folder


class Command(HeartwoodCommand):
    help = "Write a space's notes to a folder as Markdown files, which import again unchanged."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", type=Path, help="A new or empty folder.")
        add_member_arguments(parser)

    def handle(self, *, folder: Path, org: str, user: str, **options: Any) -> None:
        space = options["space"] or PERSONAL
        access = access_for_member(acting_member(org, user, options["space"]))
        count = export_to_folder(access=access, space=space, folder=folder)
        self.stdout.write(f"Exported {count:,} note{pluralize(count)} from {space} to {folder}.")
        if options["space"] is None and len(access.spaces) > 1:
            others = ", ".join(each.slug for each in access.spaces if each.slug != PERSONAL)
            self.stdout.write(f"Give --space to export another: {others}.")
