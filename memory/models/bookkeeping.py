"""What imports, erasures, embedding and keyed writes keep in order to be run again."""

from django.db import models

from heartwood.models import User
from memory.models.accounts import Token
from memory.models.notes import Note, Revision


class ImportRecord(models.Model):
    """Ties a note to a file or row that it came from, so that the next import recognizes it."""

    note = models.ForeignKey(Note, models.CASCADE, related_name="imports", db_index=False)
    place = models.CharField(max_length=64, db_index=True, help_text="A digest, never a path.")
    revision = models.PositiveIntegerField(help_text="The last one that agreed with the file.")
    stated = models.JSONField(help_text="The names of the labels that the file gave.")

    user = models.ForeignKey(
        User, models.SET_NULL, null=True, related_name="+", help_text="Unknown in old records."
    )
    # Digests of the folder, archive or upload that it came in, and of its place inside that.
    bundle = models.CharField(max_length=64, db_index=True, default="", db_default="")
    inner_place = models.CharField(max_length=64, db_index=True, default="", db_default="")

    # What an exported file said about the note that it was made from.
    origin_id = models.UUIDField(null=True, db_index=True)
    origin_revision = models.PositiveIntegerField(default=0)
    first_revision = models.PositiveIntegerField(help_text="The one that `origin_revision` became.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["note", "place"], name="one_record_a_note_and_place"),
        ]

    def __str__(self) -> str:
        return f"import of note {self.note_id}"


class PendingScrub(models.Model):
    """Says that SQLite's files may still hold bytes that an erasure deleted."""

    vacuumed = models.BooleanField(default=False, help_text="Only the journal is left to empty.")
    may_wait = models.BooleanField(default=False, db_default=False)

    def __str__(self) -> str:
        return f"pending scrub {self.pk}"


class ScrubRest(models.Model):
    """Its one row says when a scrub that may wait can next rewrite the file."""

    until = models.DateTimeField()

    def __str__(self) -> str:
        return f"rest until {self.until}"


class IdempotencyRecord(models.Model):
    """Remembers which revision a keyed write made, so that a retry makes no second one."""

    token = models.ForeignKey(Token, models.CASCADE, related_name="+", db_index=False)
    key_digest = models.CharField(max_length=64)
    request_digest = models.CharField(max_length=64)
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["token", "key_digest"], name="one_write_a_key"),
        ]

    def __str__(self) -> str:
        return f"keyed write {self.key_digest[:12]}"


class ModelLease(models.Model):
    """Its one row names the embedding model to which stored vectors are being brought."""

    model = models.CharField(max_length=200)
    renewed_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"lease of {self.model}"
