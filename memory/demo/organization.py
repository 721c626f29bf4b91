"""Makes the demo organization, and has its agents write and ask through the real tools."""

from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from audit.models.retrieval import BlindSpot, Status
from audit.retrieval import removal, spots
from audit.retrieval.trails import captures_of, trails_of
from heartwood.actor import Actor
from heartwood.classification import Level
from heartwood.errors import Conflict, NotFound
from heartwood.models import Membership, Organization, User
from memory.access import access_for_member
from memory.accounts.members import add_member
from memory.accounts.organizations import create_organization
from memory.accounts.spaces import create_space, set_review
from memory.accounts.tokens import create_token, revoke_token
from memory.authentication import access_for_token
from memory.demo import calls, notes
from memory.inspector.checks import save_check
from memory.models import PERSONAL, ReviewMode, Scope, Token
from memory.notes.changes import Change, edit_note
from memory.pins.layout import pin_note
from memory.recall.question import Filters, Question
from memory.retrieval_audit.filing import file_batch
from memory.retrieval_audit.spot_checks import recheck_now
from memory.tools.registry import find_tool

ORGANIZATION = "demo"
SPACES = ("platform", "support")
# Writes the first notes. It is revoked last, so while it is live the demo is unfinished.
LOADER = "demo-loader"
AGENTS: dict[str, dict[str, Any]] = {
    LOADER: {"clearance": Level.CONFIDENTIAL},
    calls.CODER: {"space_slugs": [PERSONAL, "platform"]},
    calls.SUPPORT: {"space_slugs": ["support"], "scope": Scope.READ},
    calls.ASSISTANT: {},
    calls.RESEARCHER: {},
}


def fill_demo(user: User) -> Organization:
    """Make the demo with this user as its admin, or finish one that was interrupted.

    A finished demo is left as it is. Call this outside a transaction.
    """
    membership = _membership(user)
    tokens = Token.objects.filter(organization=membership.organization, owner=user, revoked_at=None)
    agents = {token.name: token for token in tokens}
    if agents.keys() >= AGENTS.keys():
        _Demo(membership, agents).fill()
    return membership.organization


@transaction.atomic
def _membership(user: User) -> Membership:
    if membership := user.memberships.filter(organization__slug=ORGANIZATION).first():
        return membership
    if Organization.objects.filter(slug=ORGANIZATION).exists():
        raise Conflict(f"An organization named {ORGANIZATION!r} exists, and {user} is not in it.")

    organization = create_organization(slug=ORGANIZATION)
    operator = Actor.operator(organization.id)
    membership = add_member(actor=operator, organization=organization, user=user, is_admin=True)
    for slug in SPACES:
        create_space(actor=operator, organization=organization, slug=slug, writers=[membership])
    # The secrets are thrown away, so nobody can call in as these agents.
    for name, options in AGENTS.items():
        create_token(actor=operator, membership=membership, name=name, **options)
    return membership


class _Demo:
    def __init__(self, membership: Membership, agents: dict[str, Token]) -> None:
        self.membership = membership
        self.owner = Actor.person(membership)
        self.agents = agents
        self.now = timezone.now()

    def fill(self) -> None:
        if trails_of(self.owner).exists() or captures_of(self.owner).exists():
            removal.clear(actor=self.owner)
        note_ids = self._write_notes()
        self._ask_for_a_month()
        for note in notes.FIXES:
            self._create(note)
        self._settle_blind_spots()
        self._pin_and_check(note_ids)
        self._write_riskily(note_ids)
        Token.objects.filter(id__in=[token.id for token in self.agents.values()]).update(
            last_used_at=self.now
        )
        revoke_token(actor=self.owner, token=self.agents[LOADER])

    def _write_notes(self) -> dict[str, str]:
        note_ids = {note.title: self._create(note) for note in notes.NOTES}
        for fact in notes.ABOUT_THE_USER:
            self._call(calls.ASSISTANT, "remember_about_user", fact=fact)
        remember = partial(self._call, calls.CODER, "remember_about_project", space="platform")
        old = remember(fact=notes.OLD_FACT, idempotency_key="old")
        remember(fact=notes.NEW_FACT, supersedes=[old["note_id"]], idempotency_key="new")
        for pair in notes.UNSETTLED:
            for agent, fact in zip((calls.CODER, calls.ASSISTANT), pair, strict=True):
                self._call(
                    agent,
                    "remember_about_project",
                    fact=fact,
                    space="platform",
                    idempotency_key=fact,
                )
        self._call(
            calls.CODER,
            "edit_note",
            note_id=note_ids[notes.EDITED_TITLE],
            operation="append",
            content=notes.EDIT,
            idempotency_key="edit",
        )
        return note_ids

    def _create(self, note: notes.DemoNote) -> str:
        if written := access_for_member(self.membership).notes().filter(current__title=note.title):
            return str(written[0].id)
        reply = self._call(
            LOADER,
            "create_note",
            space=note.space,
            title=note.title,
            body=note.body,
            occurred_at=self._days_ago(note.days_old),
            expires_at=note.days_expired and self._days_ago(note.days_expired),
            **note.labels,
        )
        return str(reply["note_id"])

    def _ask_for_a_month(self) -> None:
        """The calls are made now, as the chain says. Only the lines are dated back."""
        for age, call in calls.schedule(self.now.weekday()):
            with suppress(NotFound):
                self._call(call.agent, call.tool, **call.arguments)
            captures_of(self.owner).filter(time__gte=self.now).update(time=self.now - age)
        while file_batch():
            pass

    def _settle_blind_spots(self) -> None:
        found = BlindSpot.objects.filter(trail__in=trails_of(self.owner), status=Status.OPEN)
        for spot in found.filter(variants__query=calls.DISMISSED.arguments["query"]):
            spots.dismiss(actor=self.owner, spot_id=spot.id)
        for spot in found.all():
            recheck_now(actor=self.owner, spot_id=spot.id)

    def _pin_and_check(self, note_ids: dict[str, str]) -> None:
        for title in notes.PINNED_TITLES:
            access = access_for_member(self.membership)
            pin_note(access=access, note_id=UUID(note_ids[title]), space=PERSONAL)
        for call, title in calls.CHECKS:
            filters = dict(call.arguments)
            save_check(
                membership=self.membership,
                token=self.agents[call.agent],
                question=Question(query=filters.pop("query"), filters=Filters(**filters)),
                needed_ids=[UUID(note_ids[title])],
            )

    def _write_riskily(self, note_ids: dict[str, str]) -> None:
        """One write gets through with a flag, and reaches another agent. Two wait for review."""
        platform = self.membership.organization.spaces.get(slug="platform")
        set_review(actor=self.owner, space=platform, mode=ReviewMode.RISKY)
        protected = note_ids[notes.PINNED_TITLES[0]]
        edit_note(
            access=access_for_member(self.membership),
            note_id=UUID(protected),
            change=Change(labels={"protected": True}),
        )
        for key, planted in notes.PLANTED.items():
            self._call(calls.RESEARCHER, "create_note", idempotency_key=key, **planted)
        self._call(
            calls.CODER, "edit_note", note_id=protected, operation="append", content=notes.PROPOSED
        )
        self._call(calls.SUPPORT, "recall", query=calls.MEETS_THE_PLANTED_NOTE)
        while file_batch():
            pass

    def _call(self, agent: str, tool: str, **arguments: object) -> dict[str, Any]:
        return find_tool(tool).call(access_for_token(self.agents[agent]), arguments)

    def _days_ago(self, days: int) -> str:
        return (self.now - timedelta(days=days)).isoformat()
