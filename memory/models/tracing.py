"""An index of the chain's reads by note, and a record of which writes were undone."""

from uuid import UUID

from django.db import models
from django.utils import timezone

from audit.proof.rows import NO_PREVIOUS_ROW
from heartwood.models import Organization
from memory.models.notes import Note, Revision

# A row that names a note as left out, or explains its score, does not give its revision.
UNRECORDED = 0


class Delivery(models.Model):
    """The chain's rows in which one agent got one revision. It can be made again from the chain."""

    # A constraint would have the indexer lock notes, and so deadlock with their writers.
    note = models.ForeignKey(
        Note, models.CASCADE, related_name="+", db_index=False, db_constraint=False
    )
    revision = models.PositiveIntegerField()
    token_id = models.UUIDField()
    with_text = models.BooleanField(help_text="Otherwise it got the title, and perhaps labels.")

    user_id = models.UUIDField()
    first_seq = models.PositiveBigIntegerField()
    last_seq = models.PositiveBigIntegerField()
    times = models.PositiveBigIntegerField()

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [
            models.UniqueConstraint(
                fields=["note", "revision", "token_id", "with_text"], name="delivery_by_note"
            ),
        ]

    def __str__(self) -> str:
        return f"revision {self.revision} of note {self.note_id} to token {self.token_id}"


class DeliveryIndex(models.Model):
    """How much of an organization's chain has been read into `Delivery`."""

    organization = models.OneToOneField(
        Organization, models.CASCADE, primary_key=True, related_name="+"
    )
    size = models.PositiveBigIntegerField(default=0)
    last_hash = models.CharField(max_length=64, default=NO_PREVIOUS_ROW)
    damaged_rows = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"deliveries in {self.size} rows of chain {self.organization_id}"

    @classmethod
    def lock(cls, organization_id: UUID) -> "DeliveryIndex":
        """Whoever adds or deletes deliveries holds this. Take it after spaces, before the chain."""
        return cls.objects.select_for_update().get_or_create(organization_id=organization_id)[0]


class UndoneWrite(models.Model):
    """Says that an agent's revision was taken back, so that no later undo does so again."""

    revision = models.OneToOneField(
        Revision, models.CASCADE, primary_key=True, related_name="undone"
    )
    last_affected = models.PositiveIntegerField(help_text="The note's last revision before that.")
    undone_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"undoing of revision {self.revision_id}"
