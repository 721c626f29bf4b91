from argparse import ArgumentParser
from typing import Any

from heartwood.actor import Actor
from heartwood.errors import Invalid, Unavailable
from heartwood.logs import describe
from heartwood.management.base import (
    HeartwoodCommand,
    add_level_argument,
    find_organization,
    level_or_none,
)
from judge.calls import breaker
from judge.egress import scanner
from judge.models import Mode
from judge.policies import set_policy


class Command(HeartwoodCommand):
    help = "Set an organization's judge mode, or put the judge on hold for the whole installation."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG", nargs="?")
        action = parser.add_mutually_exclusive_group(required=True)
        action.add_argument(
            "--mode",
            type=str.lower,
            choices=Mode.values,
            help="Both trial and on send queries and notes to the judge.",
        )
        action.add_argument("--hold", action="store_true", help="Stop every request.")
        action.add_argument("--release", action="store_true", help="End the hold.")
        add_level_argument(
            parser,
            "--ceiling",
            help="The highest classification that may leave. Default: as it is.",
        )

    def handle(
        self, *, org: str | None, mode: str | None, ceiling: str | None, hold: bool, **options: Any
    ) -> None:
        if mode is None:
            if org or ceiling:
                raise Invalid("A hold covers the whole installation: give no ORG or --ceiling.")
            self._set_hold(hold)
        elif org is None:
            raise Invalid("Name the organization: set_judge ORG --mode off|trial|on.")
        else:
            self._set_mode(org, Mode(mode), ceiling)

    def _set_hold(self, held: bool) -> None:
        changed = breaker.set_hold(held=held)
        if held:
            self.stdout.write(f"The judge is {'now' if changed else 'already'} on hold.")
        else:
            self.stdout.write("Released the hold." if changed else "The judge was not on hold.")

    def _set_mode(self, slug: str, mode: Mode, ceiling: str | None) -> None:
        organization = find_organization(slug)
        # Compiling the scanner's rules here leaves them cached, so servers are ready at once.
        if mode is not Mode.OFF and (error := scanner.warm().exception()):
            raise Unavailable(f"The secret scanner cannot be loaded: {describe(error)}.")
        policy = set_policy(
            actor=Actor.operator(organization.id),
            organization_id=organization.id,
            mode=mode,
            ceiling=level_or_none(ceiling),
        )
        self.stdout.write(
            f"The judge of {organization} is set to {mode} (policy {policy.version})."
        )
        if mode is Mode.OFF:
            return
        self.stdout.write(
            f"Queries, and notes classified up to {policy.get_ceiling_display()}, "
            f"go to {policy.destination}."
        )
        if breaker.state().held_since:
            self.stdout.write("Nothing is sent until the hold is released with --release.")
