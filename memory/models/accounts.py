"""Who may use what: spaces, grants, tokens and invitations."""

import hashlib
import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from heartwood.classification import Level
from heartwood.models import Membership, Organization, User
from memory.models.apps import App, EndUser

PERSONAL = "personal"
IS_PROJECT = Q(owner=None, end_user=None)


class ReviewMode(models.TextChoices):
    """Which of the agents' writes wait for a person."""

    OFF = "off", "Off"
    RISKY = "risky", "Risky writes"
    ALL = "all", "All writes"


class Space(models.Model):
    """The unit of access: a member's or an end user's own space, or a project's."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="spaces")
    slug = models.SlugField(db_index=False)
    owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    end_user = models.OneToOneField(EndUser, models.CASCADE, null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    review = models.CharField(
        max_length=8, choices=ReviewMode, default=ReviewMode.OFF, db_default=ReviewMode.OFF
    )

    # Each change to a note advances `version`, so that a server's index can catch up.
    version = models.PositiveBigIntegerField(default=0, editable=False)
    # Deleted rows leave nothing to catch up from. A new `epoch` makes servers look for them.
    epoch = models.UUIDField(default=uuid.uuid4, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "slug"], condition=IS_PROJECT, name="one_project_a_slug"
            ),
            models.UniqueConstraint(fields=["organization", "owner"], name="one_personal_space"),
            models.CheckConstraint(
                condition=Q(slug=PERSONAL, owner__isnull=False, end_user=None)
                | Q(slug=PERSONAL, owner=None, end_user__isnull=False)
                | ~Q(slug=PERSONAL) & IS_PROJECT,
                name="only_personal_spaces_have_owners",
            ),
        ]

    def __str__(self) -> str:
        return self.slug

    @property
    def is_project(self) -> bool:
        return self.slug != PERSONAL


class Grant(models.Model):
    """Lets a member read a space, and perhaps write to it. A personal space has its owner's."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    space = models.ForeignKey(Space, models.CASCADE, related_name="grants")
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="grants")
    can_write = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["membership", "space"], name="one_grant_a_space"),
        ]

    def __str__(self) -> str:
        return f"{self.membership} {'writes to' if self.can_write else 'reads'} {self.space}"


class Scope(models.TextChoices):
    READ = "read", "read"
    WRITE = "write", "write"


class Token(models.Model):
    """Lets an agent act for one member, with at most that member's current rights."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="tokens")
    owner = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField("agent name", max_length=100)
    app = models.ForeignKey(App, models.CASCADE, null=True, blank=True, related_name="tokens")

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


class Invitation(models.Model):
    """A link that makes whoever opens it a member. It names no account, and is deleted on use."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="invitations")
    invited_by = models.ForeignKey(Membership, models.CASCADE, related_name="invitations")
    admin_key = models.ForeignKey(
        "AdminKey", models.CASCADE, null=True, blank=True, related_name="invitations"
    )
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


class Domain(models.Model):
    """An email domain that the operator has allowed an organization, whose admins may admit it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="domains")
    name = models.CharField(max_length=253)

    is_admitted = models.BooleanField(default=False)
    clearance = models.PositiveSmallIntegerField(choices=Level, default=Level.INTERNAL)
    spaces = models.ManyToManyField(Space, blank=True, related_name="+")
    barred_addresses = models.JSONField(default=list)
    # Each change advances it, so that a form can say which terms it showed.
    version = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name", "organization"], name="one_row_a_domain"),
        ]

    def __str__(self) -> str:
        return self.name
