"""What the database keeps to make checkpoints and proofs cheap. None of it is trusted."""

import uuid

from django.db import models
from django.utils import timezone

from audit.models.chain import Log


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
    """The latest verification of a chain that was asked for in the console."""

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
