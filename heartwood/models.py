"""Who uses the installation: people, and the organizations that they belong to."""

import uuid

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from heartwood.classification import Level


class User(AbstractUser):
    """A person. A superuser is an operator, who sees the system's state but no one's notes."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    timezone = models.CharField("time zone", max_length=64, default="UTC", db_default="UTC")


class Organization(models.Model):
    """The tenant. Nothing crosses between two."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    slug = models.SlugField(unique=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.slug


class Membership(models.Model):
    """A person's place in an organization. Removing a member deletes it, and so their grants."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    is_admin = models.BooleanField(default=False)
    clearance = models.PositiveSmallIntegerField(choices=Level, default=Level.INTERNAL)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["organization", "user"], name="one_membership_each"),
        ]

    def __str__(self) -> str:
        return self.user.username

    @property
    def rights(self) -> str:
        role = "an admin" if self.is_admin else "a member"
        return f"{role}, cleared for {Level(self.clearance).label}"


class Identity(models.Model):
    """Who a user is at an OpenID Connect provider."""

    MAX_SUBJECT = 255

    user = models.ForeignKey(User, models.CASCADE, related_name="identities", db_index=False)
    issuer = models.TextField()
    subject = models.CharField(max_length=MAX_SUBJECT)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_an_identity"),
            models.UniqueConstraint(fields=["user", "issuer"], name="one_identity_an_issuer"),
        ]

    def __str__(self) -> str:
        return f"identity {self.pk}"


class SecondFactor(models.Model):
    """A user's authenticator app. Whoever has one is asked for a code at every sign-in."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    sealed_key = models.TextField()
    # A code counts only if it is for a later period than the last one that did.
    last_period = models.PositiveBigIntegerField()
    recovery_digests = models.JSONField()
    wrong_guesses = models.PositiveIntegerField(default=0)
    paused_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return f"second factor of {self.pk}"
