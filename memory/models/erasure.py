from django.db import models


class PendingScrub(models.Model):
    """Says that SQLite's files may still hold bytes that an erasure deleted."""

    vacuumed = models.BooleanField(default=False, help_text="Only the journal is left to empty.")

    def __str__(self) -> str:
        return f"pending scrub {self.pk}"
