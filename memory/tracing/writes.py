"""What one agent has done to notes since some moment, as far as its undoer may know."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from audit.chain.hashed_rows import hashed_rows
from audit.models import Entry
from heartwood.actor import Actor
from heartwood.db.batches import batches
from heartwood.errors import Invalid
from memory import events
from memory.access import (
    WideAccess,
    access_for_person,
    access_to_repair,
    projects_among,
    with_own_end_users,
)
from memory.models import Delivery, Note, Proposal, Revision, Token, UndoneWrite
from memory.notes.revisions import YEARS
from memory.tracing.indexing import MALFORMED
from memory.tracing.recipients import visible_deliveries


@dataclass(frozen=True, kw_only=True)
class AgentWrites:
    """For the token's owner, within their own rights, or for an admin, in every space."""

    actor: Actor
    token: Token
    since: datetime

    def __post_init__(self) -> None:
        owner = (self.token.organization_id, self.token.owner_id)
        if self.actor.is_agent or (self.actor.organization_id, self.actor.user_id) != owner:
            self.actor.require_admin_of(self.token.organization_id)
        if self.since.year not in YEARS:
            raise Invalid.about("since", f"The year must be from {YEARS[0]} to {YEARS[-1]}.")

    @cached_property
    def access(self) -> WideAccess:
        """An admin's reaches what they may not read, so show nothing with it."""
        if self.actor.is_admin:
            return access_to_repair(self.actor)
        return with_own_end_users(access_for_person(self.actor))

    @property
    def leaves_end_users(self) -> bool:
        """Whether it is the token of an app that has since been handed to someone else."""
        app_id = self.token.app_id
        return app_id is not None and not self.access.apps.filter(id=app_id).exists()

    def standing(self) -> QuerySet[Revision]:
        """Its revisions that no undo has taken back."""
        return self.access.revisions().filter(
            token_id=self.token.id, created_at__gte=self.since, undone=None
        )

    @cached_property
    def deletions(self) -> dict[UUID, datetime]:
        """The notes that are in the trash because of it, and since when."""
        recorded = self._recorded_deletions()
        # An undo has already seen to it that the agent's own note is gone.
        settled = UndoneWrite.objects.filter(
            revision__note=OuterRef("id"), revision__number=1, undone_at__gte=OuterRef("trashed_at")
        )
        trash = self.access.notes(trashed=True).filter(~Exists(settled))
        return {
            note_id: trashed_at
            for batch in batches(recorded)
            for note_id, trashed_at in trash.filter(id__in=batch).values_list("id", "trashed_at")
            # If it is later than the row, the note was restored and someone else deleted it.
            if trashed_at and trashed_at <= recorded[note_id]
        }

    def note_ids(self, most: int, *, but: Container[UUID] = ()) -> list[UUID]:
        """The notes with something to take back, the last to be touched first."""
        times: dict[UUID, datetime] = {}
        written = self.standing().order_by("-created_at", "-note_id")
        for note_id, time in written.values_list("note_id", "created_at").iterator():
            if len(times) == most:
                break
            if note_id not in but:
                times.setdefault(note_id, time)
        times |= {note_id: time for note_id, time in self.deletions.items() if note_id not in but}
        return sorted(times, key=lambda note_id: (times[note_id], note_id), reverse=True)[:most]

    def waiting(self) -> int:
        """How many of its writes wait for review, from any time."""
        return self.token.proposals.filter(status=Proposal.Status.PENDING).count()

    def last_before(self) -> datetime | None:
        """When it last wrote something that this period leaves standing."""
        earlier = self.access.revisions().filter(
            token_id=self.token.id, created_at__lt=self.since, undone=None
        )
        return earlier.order_by("-created_at").values_list("created_at", flat=True).first()

    def deliveries(self) -> QuerySet[Delivery]:
        """To other agents: of its revisions, and of the later ones up to an undo.

        An end user's own notes reach nobody else. What an app wrote to a project also reaches its
        other end users, through the same token.
        """
        written = self.access.own.revisions().filter(
            token_id=self.token.id, created_at__gte=self.since
        )
        earlier = written.filter(
            Q(undone=None) | Q(undone__last_affected__gte=OuterRef("revision")),
            note_id=OuterRef("note_id"),
            number__lte=OuterRef("revision"),
        )
        deliveries = visible_deliveries(self.actor).filter(Exists(earlier))
        if self.token.app_id:
            # From the shared notes, because its own writes grow with its end users.
            shared = [space.id for space in projects_among(self.access.own.spaces)]
            return deliveries.filter(note__in=Note.objects.filter(space__in=shared))
        return deliveries.filter(note__in=written.values("note_id")).exclude(token_id=self.token.id)

    def _recorded_deletions(self) -> dict[UUID, datetime]:
        """A deletion makes no revision, so only the chain says whose it was."""
        log_id, token_id = self.token.organization_id, str(self.token.id)
        entries = Entry.objects.filter(
            log_id=log_id,
            event=events.NOTE_TRASHED.name,
            time__gte=self.since,
            row__contains=token_id,
        )
        times = {}
        for row in hashed_rows(log_id, entries.order_by("seq")):
            if row.is_intact and row.time and row.actor.get("token_id") == token_id:
                with suppress(*MALFORMED):
                    times[UUID(row.data["note_id"])] = row.time
        return times
