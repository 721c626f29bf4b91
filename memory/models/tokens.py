import hashlib
import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from heartwood.classification import Level
from heartwood.models import Organization, User
from memory.models.spaces import Space


class Scope(models.TextChoices):
    READ = "read", "read"
    WRITE = "write", "write"


class Token(models.Model):
    """Lets an agent act for one member, with at most that member's current rights."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="tokens")
    owner = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField("agent name", max_length=100)

    digest = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField(max_length=12, editable=False, help_text="To tell tokens apart.")

    scope = models.CharField(max_length=8, choices=Scope, default=Scope.WRITE)
    clearance = models.PositiveSmallIntegerField(choices=Level, default=Level.INTERNAL)
    # A flag of its own, so that losing its last space never widens a token to all of them.
    all_spaces = models.BooleanField(default=True)
    spaces = models.ManyToManyField(Space, blank=True, related_name="+")

    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "owner", "name"],
                condition=Q(revoked_at=None),
                name="live_tokens_have_distinct_names",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def digest_of(secret: str) -> str:
        """A secret is 256 random bits, so a fast hash with no key or salt protects it."""
        return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def is_live(self) -> bool:
        return self.revoked_at is None and not self.has_expired
