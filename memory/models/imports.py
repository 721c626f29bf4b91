"""An upload that waits to be imported, and what an import did."""

import uuid
from datetime import timedelta

from django.db import models
from django.utils import timezone

from heartwood.models import Membership, User
from memory.models.accounts import Space
from memory.models.notes import Note


class Upload(models.Model):
    """Waits between a preview and its confirmation, which may reach different servers."""

    LIFETIME = timedelta(hours=1)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    choices = models.JSONField(help_text="The space, the columns and so on, as in the form.")

    def __str__(self) -> str:
        return f"upload {self.id}"


class UploadedFile(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    name = models.CharField(max_length=255)
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"file of upload {self.upload_id}"


class Import(models.Model):
    """Holds no text, not even a file's name. In the console, it has the ID of its upload."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    space = models.ForeignKey(Space, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    counts = models.JSONField(default=dict, help_text="By result. Empty until it has finished.")
    taken_back_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"import {self.id}"


class ImportChange(models.Model):
    """A note that an import created or updated."""

    run = models.ForeignKey(Import, models.CASCADE, related_name="changes", db_index=False)
    note = models.ForeignKey(Note, models.CASCADE, related_name="import_changes")
    before = models.PositiveIntegerField(help_text="The revision that it found, or 0.")
    after = models.PositiveIntegerField(help_text="The revision that it left.")
    base = models.PositiveIntegerField(
        default=0, help_text="The one that the file had last agreed with, or 0."
    )
    is_taken_back = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "note"], name="one_change_an_import_and_note"),
        ]

    def __str__(self) -> str:
        return f"import's change of note {self.note_id}"
