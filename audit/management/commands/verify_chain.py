from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from audit.chain.verification import verify_chain
from audit.management.chains import describe_report, find_chains
from heartwood.management.base import HeartwoodCommand


class Command(HeartwoodCommand):
    help = "Check each chain against its checkpoints, and the notes against their chain."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--org", help="Only this organization.")

    def handle(self, *, org: str | None, **options: Any) -> None:
        chains = find_chains(org)
        if not chains:
            self.stdout.write("There are no organizations, so there is nothing to verify.")
        failures = []
        for log_id, name in chains.items():
            report = verify_chain(log_id)
            if report.fault:
                failures.append(f"{name}: {report.fault.message}")
            else:
                self.stdout.write(f"{name}: {describe_report(report)}")
        if failures:
            raise CommandError(" ".join(failures))
