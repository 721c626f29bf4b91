import shlex
from argparse import ArgumentParser
from typing import Any, get_args

from django.conf import settings
from django.core.management import CommandError
from django.urls import reverse

from audit.chain.backup import replaced_installations
from heartwood.actor import Actor
from heartwood.errors import NotFound
from heartwood.management.base import HeartwoodCommand, confirm, find_organization
from heartwood.seen import ANYTHING, Seen
from memory.accounts.apps import find_app
from memory.accounts.end_users import find_end_user
from memory.erasure.end_users import delete_end_user, preview_end_user
from memory.erasure.erase import erase, preview_erasure
from memory.erasure.sqlite_scrub import scrub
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
        what.add_argument(
            "--end-user",
            action="append",
            metavar="ID",
            help="All of an app's end user. Repeatable.",
        )
        parser.add_argument("--app", help="The app of --end-user.")
        parser.add_argument("--yes", action="store_true", help="Do not ask for confirmation.")

    def handle(self, *, org: str, yes: bool, **options: Any) -> None:
        actor = Actor.operator(find_organization(org).id)
        if (options["app"] is None) != (options["end_user"] is None):
            raise CommandError("Give --app and --end-user together.")
        if options["end_user"]:
            is_scrubbed = self._end_users(actor, options["app"], options["end_user"], yes=yes)
        else:
            selector = next(name for name in get_args(Selector) if options[name] is not None)
            is_scrubbed = self._notes(actor, org, selector, options[selector], yes=yes)
        for folder in replaced_installations():
            self.stdout.write(f"Erasure does not reach the older database in {folder}.")
        if not is_scrubbed:
            raise CommandError(
                "The erased bytes are still in SQLite's files, because the database is busy or "
                "the disk is full. A running server tries again every 30 seconds."
            )

    def _end_users(self, actor: Actor, app_name: str, names: list[str], *, yes: bool) -> bool:
        """However many they are, SQLite's file is rewritten once."""
        app, chosen = find_app(actor.organization_id, app_name), {}
        for number, name in enumerate(names, start=1):
            try:
                chosen[find_end_user(app, name)] = ANYTHING
            except NotFound as unknown:
                raise CommandError(f"Nothing was erased. ID number {number}: {unknown}") from None
        if not yes:
            for end_user in chosen:
                preview = preview_end_user(actor=actor, end_user=end_user)
                self.stdout.write(f"{end_user.name}: this would erase {preview.counts}.")
                chosen[end_user] = Seen(preview.state)
            confirm("Erase them for ever?", otherwise="Nothing was erased.")
        try:
            for end_user, seen in chosen.items():
                counts = delete_end_user(actor=actor, end_user=end_user, seen=seen)
                self.stdout.write(f"Erased {counts}.")
        finally:
            is_scrubbed = scrub()
        return is_scrubbed

    def _notes(self, actor: Actor, org: str, selector: Selector, value: str, *, yes: bool) -> bool:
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
        return erased.is_scrubbed
