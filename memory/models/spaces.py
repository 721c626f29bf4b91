import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from heartwood.models import Membership, Organization, User

PERSONAL = "personal"


class Space(models.Model):
    """The unit of access: one member's personal space, or a project space shared by grants."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="spaces")
    slug = models.SlugField(db_index=False)
    owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    # Each change to a note advances `version`, so that a server's index can catch up.
    version = models.PositiveBigIntegerField(default=0, editable=False)
    # Deleted rows leave nothing to catch up from. A new `epoch` makes servers rebuild instead.
    epoch = models.UUIDField(default=uuid.uuid4, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "slug"], condition=Q(owner=None), name="one_project_a_slug"
            ),
            models.UniqueConstraint(fields=["organization", "owner"], name="one_personal_space"),
            models.CheckConstraint(
                condition=Q(slug=PERSONAL, owner__isnull=False) | ~Q(slug=PERSONAL) & Q(owner=None),
                name="only_personal_spaces_have_owners",
            ),
        ]

    def __str__(self) -> str:
        return self.slug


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
