"""What is left for people to do after an erasure."""

import uuid

from django.db import models
from django.utils import timezone

from heartwood.models import Membership


class MentionReview(models.Model):
    """An admin's request that one member look through their notes for a name.

    It holds the name of someone who was erased, so it is deleted as soon as it is answered.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=200)
    asked_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["membership", "name"], name="one_review_a_name"),
        ]

    def __str__(self) -> str:
        return f"review of mentions {self.id}"
