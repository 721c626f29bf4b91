"""The hash chain's tables, and what makes checkpoints and proofs cheap. None of it is trusted."""

import json
import uuid
from typing import Any

from django.db import models
from django.utils import timezone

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


class Subtree(models.Model):
    """The hash of the complete subtree over the rows from `start` up to `end`."""

    log = models.ForeignKey(Log, models.CASCADE, related_name="subtrees", db_index=False)
    start = models.PositiveBigIntegerField()
    end = models.PositiveBigIntegerField()
    hash = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["log", "end", "start"], name="one_hash_a_subtree"),
        ]

    def __str__(self) -> str:
        return f"subtree of rows {self.start} to {self.end - 1}"


class SignedLog(models.Model):
    """Says that a chain has checkpoints, so that a lost folder is not taken for a new chain."""

    log = models.OneToOneField(Log, models.CASCADE, primary_key=True, related_name="+")
    generation = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"generation {self.generation} of chain {self.log_id}"


class Verification(models.Model):
    """A chain's latest verification, once one was asked for in the console or has failed."""

    log = models.OneToOneField(Log, models.CASCADE, primary_key=True, related_name="+")
    # Changes with each request and each claim, so that only one runner's findings are kept.
    run = models.UUIDField(default=uuid.uuid4)
    requested_at = models.DateTimeField(default=timezone.now)
    progressed_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    rows = models.PositiveBigIntegerField(default=0)
    checked_rows = models.PositiveBigIntegerField(default=0)
    unsigned_rows = models.PositiveBigIntegerField(default=0)
    fault = models.TextField(blank=True)
    bad_seq = models.PositiveBigIntegerField(null=True)

    def __str__(self) -> str:
        return f"verification of chain {self.log_id}"
