import uuid

from django.db import models
from django.utils import timezone

from heartwood.classification import Level
from heartwood.models import Membership, Organization
from memory.models.spaces import Space


class Invitation(models.Model):
    """A link that makes whoever opens it a member. It names no account, and is deleted on use."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="invitations")
    invited_by = models.ForeignKey(Membership, models.CASCADE, related_name="invitations")
    label = models.CharField(max_length=100, help_text="Reminds admins whom it is for.")
    digest = models.CharField(max_length=64, unique=True, editable=False)

    is_admin = models.BooleanField(default=False)
    clearance = models.PositiveSmallIntegerField(choices=Level)
    spaces = models.ManyToManyField(Space, blank=True, related_name="+")

    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"invitation {self.id}"

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()
