from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from audit.chain.gaps import accept_gap, find_gap
from audit.chain.store import CheckpointStore
from audit.management.chains import count_rows, describe_report, find_chains, name_of
from heartwood.actor import Actor
from heartwood.errors import Invalid
from heartwood.management.base import HeartwoodCommand, confirm


class Command(HeartwoodCommand):
    help = "Go on after an older backup was restored: record the lost rows, and sign again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG", help="The organization's slug or ID.")
        parser.add_argument("--yes", action="store_true", help="Do not ask for confirmation.")

    def handle(self, *, org: str, yes: bool, **options: Any) -> None:
        log_id = _only_chain(org)
        gap = find_gap(log_id)
        signed = f"covers {count_rows(gap.abandoned.size)}" if gap.abandoned else "is lost"
        self.stdout.write(
            f"{gap.reason}\n"
            f"The last checkpoint {signed}. The database holds {count_rows(gap.rows)}, and "
            f"earlier checkpoints vouch for the first {gap.agreed_rows}."
        )
        if not yes:
            confirm("Record this gap in the chain, for ever?", otherwise="Nothing was changed.")
        checkpoint, report = accept_gap(actor=Actor.operator(log_id))
        self.stdout.write(
            f"Recorded the gap, and signed {count_rows(checkpoint.size)} as generation "
            f"{checkpoint.generation}. Older checkpoints stay in {CheckpointStore(log_id).folder}."
        )
        self.stdout.write(f"{name_of(log_id)}: {describe_report(report)}")


def _only_chain(org: str) -> UUID:
    first, *others = find_chains(org)
    if others:
        ids = ", ".join(map(str, [first, *others]))
        raise Invalid(f"Several organizations have been called {org!r}. Give one ID of: {ids}.")
    return first
