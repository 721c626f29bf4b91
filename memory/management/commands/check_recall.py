from argparse import ArgumentParser
from collections import Counter
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.urls import reverse

from heartwood.management.base import HeartwoodCommand, find_organization
from memory.index.backlog import embed_backlog
from memory.index.embedder import KEYWORDS_ONLY, current_embedder
from memory.inspector.checks import CheckRun, run_checks
from memory.models import CheckState, RecallCheck


class Command(HeartwoodCommand):
    help = "Run the saved recall checks, and exit with 1 if any fails."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--org", help="only this organization's checks")
        parser.add_argument(
            "--strict", action="store_true", help="also exit with 1 if a check has stopped"
        )

    def handle(self, *, org: str | None, strict: bool, **options: Any) -> None:
        checks = RecallCheck.objects.all()
        if org is not None:
            checks = checks.filter(organization=find_organization(org))
        if not checks.exists():
            self.stdout.write("There are no recall checks. Save one in the console's inspector.")
            return

        self._finish_embedding()
        states: Counter[str] = Counter()
        for run in run_checks(checks):
            states[run.check.state] += 1
            self._report(run)
        summary = ", ".join(f"{states[state]} {state}" for state in CheckState)
        if states[CheckState.FAILING] or (strict and states[CheckState.STOPPED]):
            raise CommandError(f"Recall checks: {summary}.")
        self.stdout.write(f"Recall checks: {summary}.")

    def _finish_embedding(self) -> None:
        """Otherwise a note that was just imported would be scored by its keywords alone."""
        if (embedder := current_embedder()) is None:
            self.stderr.write(KEYWORDS_ONLY)
        for _ in embed_backlog(embedder) if embedder else ():
            pass

    def _report(self, run: CheckRun) -> None:
        """IDs only: a check's question and its notes' titles are for its owner alone."""
        check = run.check
        asker = f"{check.organization}/{check.owner.username}"
        if check.token:
            asker += f" as {check.token.name}"
        self.stdout.write(f"{check.state:8} {check.id}  {asker}")
        if check.state == CheckState.STOPPED:
            self.stdout.write("         not run: its token or its owner's membership has ended")
        for note, detail in run.misses:
            self.stdout.write(f"         note {note.id}: {detail}")
        if run.misses:
            path = reverse("admin:inspect_check", args=[check.id])
            self.stdout.write(f"         {settings.PUBLIC_URL}{path}")
