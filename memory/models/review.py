"""Agents' writes that wait for a person. No recall, score or judge reads these tables."""

import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from memory.models.accounts import Space, Token
from memory.models.notes import Content, Note, NoteClass

MAX_REASON_CHARS = 500


class Proposal(Content):
    """What a note would say after the write. A decision wipes the text, and keeps the outcome."""

    class Action(models.TextChoices):
        CREATE = "create", "New note"
        EDIT = "edit", "Edit"
        DELETE = "delete", "Deletion"

    class Status(models.TextChoices):
        PENDING = "pending", "pending"
        APPROVED = "approved", "approved"
        REJECTED = "rejected", "rejected"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    space = models.ForeignKey(Space, models.CASCADE, related_name="proposals", db_index=False)
    token = models.ForeignKey(Token, models.CASCADE, related_name="proposals", db_index=False)
    end_user_id = models.UUIDField(null=True, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)
    position = models.PositiveSmallIntegerField(help_text="Among the notes of one call.")

    action = models.CharField(max_length=8, choices=Action)
    note_id = models.UUIDField(db_index=True, help_text="The note, or the ID that it would get.")
    note_class = models.CharField("class", max_length=8, choices=NoteClass)
    revision = models.PositiveIntegerField(
        help_text="The one to change; once approved, the result."
    )
    concerns = models.PositiveSmallIntegerField()

    # Recognize a write that is sent again: by its idempotency key, or else by what it says.
    key_digest = models.CharField(max_length=64, blank=True)
    request_digest = models.CharField(max_length=64, blank=True)

    status = models.CharField(max_length=8, choices=Status, default=Status.PENDING)
    was_edited = models.BooleanField(default=False)
    reason = models.CharField(max_length=MAX_REASON_CHARS, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["token", "key_digest"],
                condition=~Q(key_digest=""),
                name="one_proposal_a_key",
            ),
        ]
        indexes = [
            models.Index(fields=["space", "status", "created_at"], name="proposal_by_space"),
            models.Index(fields=["token", "status"], name="proposal_by_token"),
        ]

    def __str__(self) -> str:
        return f"proposal {self.id}"


class ProposalTarget(models.Model):
    """A note that a proposal would change or retire, and its revision at that time."""

    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="targets")
    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"revision {self.revision} of note {self.note_id}"
