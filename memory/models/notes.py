"""Notes, their revisions and their passages."""

import hashlib
import secrets
import uuid
from datetime import UTC, datetime
from enum import IntFlag
from typing import Any

from django.db import models
from django.utils import timezone

from audit.proof import rows
from heartwood.classification import Level
from heartwood.models import User
from memory.models.accounts import Space, Token


class NoteClass(models.TextChoices):
    NOTE = "note", "note"
    MEMORY = "memory", "memory"


class Kind(models.TextChoices):
    SEMANTIC = "semantic", "semantic"
    EPISODIC = "episodic", "episodic"
    PROCEDURAL = "procedural", "procedural"


class Concern(IntFlag):
    """Why a write is flagged, or waits for a person. The numbers are stored."""

    INSTRUCTION = 1
    HIDDEN_CHARACTERS = 2
    CHANGES_OTHERS_NOTE = 4
    DELETES_OTHERS_NOTE = 8
    PROTECTED = 16
    EVERY_WRITE = 32
    SENT_TOGETHER = 64

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(str(each.name).lower() for each in self)


class Note(models.Model):
    """A stable identity. All that a note says, labels included, is in its revisions."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    space = models.ForeignKey(Space, models.PROTECT, related_name="notes", db_index=False)
    note_class = models.CharField("class", max_length=8, choices=NoteClass)
    # A note and its first revision point at each other; constraints are checked at the commit.
    current = models.OneToOneField("Revision", models.DO_NOTHING, related_name="current_of")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    trashed_at = models.DateTimeField(null=True, editable=False)

    # The space's version when the note was written, and when it or its vectors last changed.
    position = models.PositiveBigIntegerField(editable=False)
    version = models.PositiveBigIntegerField(editable=False)

    # The concerns that no person has cleared, and the agent whose write a person should look at.
    flags = models.PositiveSmallIntegerField(default=0, db_default=0, editable=False)
    flagged_by = models.ForeignKey(
        Token, models.SET_NULL, null=True, editable=False, related_name="+", db_index=False
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["space", "position"], name="notes_have_an_order"),
        ]
        indexes = [
            models.Index(fields=["space", "version"], name="note_by_version"),
            models.Index(
                fields=["flagged_by"],
                condition=models.Q(flagged_by__isnull=False),
                name="note_flagged",
            ),
        ]

    def __str__(self) -> str:
        # Not the title: Django copies this into places that erasure and clearances do not reach.
        return f"note {self.id}"


def new_salt() -> str:
    return secrets.token_hex(16)


class Content(models.Model):
    """All that a note says: its labels and its text."""

    kind = models.CharField(max_length=12, choices=Kind)
    category = models.CharField(max_length=200, blank=True)
    tags = models.JSONField(default=list, blank=True)
    classification = models.PositiveSmallIntegerField(choices=Level)
    personal_data = models.BooleanField()
    subject = models.CharField(max_length=200, blank=True)
    occurred_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True, blank=True)
    thread = models.CharField(max_length=200, blank=True)
    supersedes = models.JSONField(default=list, blank=True, help_text="Note IDs.")
    source = models.CharField(max_length=1000, blank=True, default="", db_default="")
    protected = models.BooleanField(default=False, db_default=False)

    title = models.CharField(max_length=300)
    properties = models.TextField(blank=True, help_text="An imported file's other keys, as JSON.")
    body = models.TextField()

    class Meta:
        abstract = True

    def content(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in Content._meta.fields}

    def texts(self) -> list[str]:
        labels = [self.category, self.subject, self.thread, self.source, *self.tags]
        return list(filter(None, [self.title, self.body, self.properties, *labels]))


class Revision(Content):
    """A full, immutable snapshot of a note, and who wrote it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    note = models.ForeignKey(Note, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()

    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    agent_name = models.CharField(max_length=100, blank=True, help_text="Empty if a person wrote.")
    token_id = models.UUIDField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    salt = models.CharField(max_length=32, default=new_salt)

    # Finds a fact that is remembered a second time.
    fingerprint = models.BigIntegerField(db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["note", "number"], name="revisions_are_numbered"),
        ]
        indexes = [
            models.Index(fields=["title"], name="revision_by_title"),
            models.Index(fields=["token_id", "created_at"], name="revision_by_agent"),
        ]

    def __str__(self) -> str:
        return f"revision {self.number} of note {self.note_id}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A revision never changes. Write a new one.")
        super().save(*args, **kwargs)

    def digest(self) -> str:
        """What the chain commits to. Once the salt is erased, it reveals nothing of the text.

        Chains hold these digests for ever, so the fields and their encoding are fixed. A label
        that format 1 lacked counts only when it is set, which keeps that format's digests.
        """
        later_labels: dict[str, str | bool] = {"source": self.source, "protected": self.protected}
        snapshot = rows.encode(
            {
                "note_id": str(self.note_id),
                "revision": self.number,
                "author_id": str(self.author_id),
                "agent": self.agent_name,
                "created_at": _utc(self.created_at),
                "title": self.title,
                "body": self.body,
                "properties": self.properties,
                "kind": str(self.kind),
                "category": self.category,
                "tags": self.tags,
                "classification": int(self.classification),
                "personal_data": self.personal_data,
                "subject": self.subject,
                "occurred_at": _utc(self.occurred_at),
                "expires_at": _utc(self.expires_at) if self.expires_at else None,
                "thread": self.thread,
                "supersedes": self.supersedes,
                **{name: value for name, value in later_labels.items() if value},
            }
        )
        return hashlib.sha256(f"{self.salt}{snapshot}".encode()).hexdigest()


def _utc(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


class Passage(models.Model):
    """A stretch of a note's current body, with what search needs to know about it."""

    note = models.ForeignKey(Note, models.CASCADE, related_name="passages")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    # These four have defaults in the database, for servers that still write format 1.
    role = models.PositiveSmallIntegerField(default=0, db_default=0, help_text="What begins here.")
    context = models.TextField(
        default="", db_default="", help_text="The headings and table header above it."
    )
    indent = models.PositiveSmallIntegerField(default=0, db_default=0)
    wording = models.BigIntegerField(
        default=0, db_default=0, help_text="In the first: what copies share."
    )
    terms = models.BinaryField(help_text="A 64-bit key for each keyword.")
    asks = models.BooleanField(help_text="Whether it holds a question.")
    model = models.CharField(max_length=200, blank=True, help_text="What made the vector.")
    vector = models.BinaryField(default=b"")

    class Meta:
        indexes = [
            models.Index(fields=["model", "id"], name="passage_by_model"),
            models.Index(fields=["note"], condition=models.Q(role=0), name="passage_of_format_1"),
        ]

    def __str__(self) -> str:
        return f"characters {self.start} to {self.end} of note {self.note_id}"
