import shlex
from argparse import ArgumentParser
from typing import Any, get_args

from django.conf import settings
from django.core.management import CommandError
from django.urls import reverse

from audit.chain.backup import replaced_installations
from heartwood.actor import Actor
from heartwood.management.base import HeartwoodCommand, confirm, find_organization
from heartwood.seen import ANYTHING, Seen
from memory.erasure.erase import erase, preview_erasure
from memory.erasure.targets import Selector


class Command(HeartwoodCommand):
    help = "Erase notes and every trace of them, after a preview. This cannot be undone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--org", required=True)
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("--note", metavar="ID", help="One note.")
        what.add_argument("--subject", help="The notes about someone, and queries that name them.")
        what.add_argument("--space", help="Every note in a project space.")
        what.add_argument("--user", help="A member's personal space and retrieval lines.")
        parser.add_argument("--yes", action="store_true", help="Do not ask for confirmation.")

    def handle(self, *, org: str, yes: bool, **options: Any) -> None:
        actor = Actor.operator(find_organization(org).id)
        selector = next(name for name in get_args(Selector) if options[name] is not None)
        value = options[selector]

        seen = ANYTHING
        if not yes:
            preview = preview_erasure(actor=actor, selector=selector, value=value)
            self.stdout.write(f"This would erase {preview.counts}.")
            if selector == "subject":
                self.stdout.write("Queries that only name the subject go too, but are not counted.")
            seen = Seen(preview.state)
            confirm("Erase them for ever?", otherwise="Nothing was erased.")
        erased = erase(actor=actor, selector=selector, value=value, seen=seen)
        self.stdout.write(f"Erased {erased.counts}.")

        if selector == "subject":
            page = settings.PUBLIC_URL + reverse("admin:mentions")
            self.stdout.write(
                "Notes that name them without the subject label stay. An admin can find those, and "
                f"ask members to look through theirs: {page}"
            )
        elif selector == "user":
            self.stdout.write(
                "Notes about them in other spaces stay. To erase them as a subject too, run: "
                + shlex.join(["heartwood", "erase", "--org", org, "--subject", value])
            )
        for folder in replaced_installations():
            self.stdout.write(f"Erasure does not reach the older database in {folder}.")
        if not erased.is_scrubbed:
            raise CommandError(
                "The erased bytes are still in SQLite's files, because the database is busy or "
                "the disk is full. A running server tries again every 30 seconds."
            )
