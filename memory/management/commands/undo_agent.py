from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.core.management import CommandError

from heartwood.actor import Actor
from heartwood.db.batches import batches
from heartwood.management.base import HeartwoodCommand, confirm, find_organization
from heartwood.models import Organization
from heartwood.seen import ANYTHING, Seen
from memory.models import Token
from memory.tracing.planning import Plan, in_words, plan_many
from memory.tracing.recipients import by_agent, catch_up, check_against_chain
from memory.tracing.undoing import Undone, undo
from memory.tracing.writes import AgentWrites


class Command(HeartwoodCommand):
    help = "Take back what an agent created, edited, deleted and superseded, after a preview."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("org", metavar="ORG")
        parser.add_argument("username", metavar="USER")
        parser.add_argument("name", metavar="NAME", help="The agent's name.")
        parser.add_argument(
            "--since",
            metavar="TIME",
            required=True,
            type=_moment,
            help="Such as 2026-03-01 or 2026-03-01T14:30+01:00. Without an offset, UTC.",
        )
        parser.add_argument(
            "--prefix", default="", help="The token's first characters, if several had that name."
        )
        parser.add_argument("--revoke", action="store_true", help="Also revoke the token.")
        parser.add_argument("--yes", action="store_true", help="Do not ask for confirmation.")

    def handle(self, *, org: str, since: datetime, revoke: bool, yes: bool, **options: Any) -> None:
        organization = find_organization(org)
        token = _find_token(organization, options["username"], options["name"], options["prefix"])
        writes = AgentWrites(actor=Actor.operator(organization.id), token=token, since=since)
        # The notes that stay as they are, which would otherwise fill every later round.
        passed: set[UUID] = set()
        rounds: list[Undone] = []
        plan = plan_many(writes, but=passed)
        self._preview(plan)
        self._list_recipients(writes)
        while True:
            if plan.is_due or (revoke and not rounds):
                seen = ANYTHING
                if not yes:
                    confirm("Undo it?", otherwise=f"Nothing {'more ' * bool(rounds)}was undone.")
                    seen, plan = Seen(plan.state), plan_many(replace(writes), but=passed)
                rounds.append(undone := undo(plan, seen=seen, revoke=revoke))
                self.stdout.write(f"Undone: {in_words(undone.counts, undone.rejected)}.")
                passed.update(undone.missed)
            if not plan.has_more:
                break
            passed.update(step.note.id for step in plan.steps if step.left or not step.is_due)
            plan = plan_many(replace(writes), but=passed)
            self._preview(plan)
        if rounds:
            self._conclude(token, [id_ for each in rounds for id_ in each.missed], revoke=revoke)

    def _preview(self, plan: Plan) -> None:
        """Like an admin, an operator undoes without reading: notes are named by their IDs."""
        summary = f"Preview: {in_words(plan.counts, plan.proposals)}."
        self.stdout.write(summary if plan.is_due else "Nothing to take back.")
        for step in plan.steps:
            for reason in sorted(each.value for each in step.left):
                self.stdout.write(f"Needs a person: note {step.note.id}. {reason}")
        if plan.has_more:
            self.stdout.write(f"That is for the latest {plan.total:,} notes. More follow.")

    def _list_recipients(self, writes: AgentWrites) -> None:
        coverage = catch_up(writes.token.organization_id, steps=None)
        if coverage.has_damage or coverage.gap_accepted_at:
            self.stdout.write("The chain has damage or a gap. Any reads in it are not listed.")
        for entries in batches(by_agent(writes.deliveries()), 100):
            for got, recipient in check_against_chain(writes.token.organization_id, entries):
                who = f"{recipient.agent!r} of {recipient.owner}" if recipient else "(unverified)"
                if recipient and recipient.app:
                    who += f", for end users of {recipient.app}"
                self.stdout.write(f"Received by {who}: {got['notes']:,} of the notes.")

    def _conclude(self, token: Token, missed: list[UUID], *, revoke: bool) -> None:
        if revoke:
            self.stdout.write("The token is revoked.")
        elif token.is_live:
            self.stdout.write("The token still works. To end that, run this again with --revoke.")
        if missed:
            raise CommandError(f"Could not change: {', '.join(map(str, missed))}.")


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a time such as 2026-03-01T14:30") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _find_token(organization: Organization, username: str, name: str, prefix: str) -> Token:
    """Perhaps a revoked one, or a former member's. A name is often given to the replacement."""
    named = organization.tokens.filter(owner__username__iexact=username, name=name.strip())
    tokens = [each for each in named.order_by("created_at") if each.prefix.startswith(prefix[:8])]
    if not tokens:
        raise CommandError(f"{username!r} has no such token named {name!r} in {organization}.")
    if len(tokens) > 1:
        choices = [f"{each.prefix} (made {each.created_at:%Y-%m-%d %H:%M} UTC)" for each in tokens]
        raise CommandError(f"Several had that name. Add --prefix with one: {', '.join(choices)}.")
    return tokens[0]
