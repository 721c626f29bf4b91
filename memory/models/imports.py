from django.db import models

from memory.models.notes import Note


class ImportRecord(models.Model):
    """Ties a note to a file or row that it came from, so that the next import recognizes it."""

    note = models.ForeignKey(Note, models.CASCADE, related_name="imports", db_index=False)
    place = models.CharField(max_length=64, db_index=True, help_text="A digest, never a path.")
    revision = models.PositiveIntegerField(help_text="The last one that agreed with the file.")
    stated = models.JSONField(help_text="The names of the labels that the file gave.")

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
