"""Explanations and recall checks."""

import uuid

from django.db import models
from django.utils import timezone

from heartwood.models import Organization, User
from memory.models.accounts import Token
from memory.models.notes import Note


class Explanation(models.Model):
    """What became of each candidate of one recall. It holds IDs and numbers, and no text.

    Every recall inserts one, so it has no foreign keys and only the indexes that deletion needs.
    """

    id = models.UUIDField(primary_key=True, help_text="The recall's ID.")
    organization_id = models.UUIDField()
    owner_id = models.UUIDField()
    end_user_id = models.UUIDField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    outcomes = models.TextField(help_text="JSON, written by memory.recall.explanations.")

    class Meta:
        indexes = [
            models.Index(
                fields=["end_user_id"],
                condition=models.Q(end_user_id__isnull=False),
                name="explanation_by_end_user",
            ),
        ]

    def __str__(self) -> str:
        return f"explanation of recall {self.id}"


class CheckState(models.TextChoices):
    FAILING = "failing", "failing"
    PASSING = "passing", "passing"
    STOPPED = "stopped", "stopped"


class RecallCheck(models.Model):
    """A saved question, which passes while every note that it needs reaches the context."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    token = models.ForeignKey(
        Token, models.CASCADE, null=True, related_name="+", help_text="Null: the owner asks."
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    query = models.TextField()
    category = models.CharField(max_length=200, blank=True)
    tags = models.TextField(blank=True, help_text="Separated by U+001F, so searchable as typed.")
    settings = models.JSONField(
        help_text="The settings that are not text, as a chain row has them."
    )

    state = models.CharField(max_length=8, choices=CheckState)
    ran_at = models.DateTimeField()
    ran_against = models.CharField(
        max_length=64, help_text="A digest of the asker's rights and their spaces' versions."
    )
    met_note_ids = models.JSONField(
        default=list, help_text="Every note that a run returned or dropped, for erasure."
    )

    def __str__(self) -> str:
        return f"recall check {self.id}"


class NeededNote(models.Model):
    """A note that a check needs, and its outcome in the last run."""

    recall_check = models.ForeignKey(
        RecallCheck, models.CASCADE, related_name="needs", db_index=False
    )
    note = models.ForeignKey(Note, models.CASCADE, related_name="+")
    reason = models.CharField(max_length=12, blank=True, help_text="Empty if it was recalled.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["recall_check", "note"], name="a_note_is_needed_once"),
        ]

    def __str__(self) -> str:
        return f"note {self.note_id} in recall check {self.recall_check_id}"
