"""The hash chain's tables. Only `audit.chain.append` writes to them."""

import json
from typing import Any

from django.db import models

from audit.proof.rows import NO_PREVIOUS_ROW


class Log(models.Model):
    """The head of one organization's chain. It shares the organization's ID, and outlives it."""

    id = models.UUIDField(primary_key=True)
    size = models.PositiveBigIntegerField(default=0)
    last_hash = models.CharField(max_length=64, default=NO_PREVIOUS_ROW)

    def __str__(self) -> str:
        return f"chain {self.id}"


class Entry(models.Model):
    """One row of a chain. `row` is what was hashed; the other columns copy it for look-ups."""

    log = models.ForeignKey(Log, models.PROTECT, related_name="entries", db_index=False)
    seq = models.PositiveBigIntegerField()
    event = models.CharField(max_length=64)
    time = models.DateTimeField()
    user_id = models.UUIDField(null=True)
    ref = models.UUIDField(null=True, help_text="The recall or decision that it is filed under.")
    hash = models.CharField(max_length=64)
    # Text, because a JSON column would rewrite numbers and the order of keys.
    row = models.TextField()

    class Meta:
        verbose_name_plural = "entries"
        constraints = [models.UniqueConstraint(fields=["log", "seq"], name="chain_never_forks")]
        indexes = [
            models.Index(fields=["ref"], name="entry_by_ref"),
            models.Index(fields=["log", "event", "seq"], name="entry_by_event"),
        ]

    def __str__(self) -> str:
        return f"row {self.seq}: {self.event}"

    @property
    def content(self) -> dict[str, Any]:
        parsed: dict[str, Any] = json.loads(self.row)
        return parsed
