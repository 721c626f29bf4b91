"""What one agent has done to notes since some moment, as far as its undoer may know."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from audit.chain.hashed_rows import hashed_rows
from audit.models import Entry
from heartwood.actor import Actor
from heartwood.db.batches import batches
from heartwood.errors import Invalid
from memory import events
from memory.access import Access, access_for_person, access_to_repair
from memory.models import Delivery, Proposal, Revision, Token, UndoneWrite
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
    def access(self) -> Access:
        """An admin's reaches what they may not read, so show nothing with it."""
        return (access_to_repair if self.actor.is_admin else access_for_person)(self.actor)

    def standing(self) -> QuerySet[Revision]:
        """Its revisions that no undo has taken back."""
        return self._revisions().filter(undone=None)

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

    def note_ids(self) -> list[UUID]:
        """The notes with something to take back, the last to be touched first."""
        written = self.standing().values_list("note_id").annotate(last=Max("created_at"))
        times: dict[UUID, datetime] = dict(written) | self.deletions
        return sorted(times, key=lambda note_id: (times[note_id], note_id), reverse=True)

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
        """To other agents: of its revisions, and of the later ones up to an undo."""
        earlier = self._revisions().filter(
            Q(undone=None) | Q(undone__last_affected__gte=OuterRef("revision")),
            note_id=OuterRef("note_id"),
            number__lte=OuterRef("revision"),
        )
        others = visible_deliveries(self.actor).exclude(token_id=self.token.id)
        return others.filter(Exists(earlier), note__in=self._revisions().values("note_id"))

    def _revisions(self) -> QuerySet[Revision]:
        return self.access.revisions().filter(token_id=self.token.id, created_at__gte=self.since)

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
