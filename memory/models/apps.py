"""Applications that serve outside people, and those people."""

import hashlib
import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from heartwood.models import Organization, User

MAX_END_USER_ID_CHARS = 200


class App(models.Model):
    """A group of one member's tokens. Its end users outlast every token, and the membership."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organization = models.ForeignKey(
        Organization, models.CASCADE, related_name="apps", db_index=False
    )
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.SlugField(db_index=False)
    writes_to_projects = models.BooleanField(
        default=False, help_text="Whether one end user's words may reach the others."
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["organization", "name"], name="one_app_a_name"),
        ]

    def __str__(self) -> str:
        return self.name


class EndUser(models.Model):
    """Someone whom an app has called for. The chain knows only `id`, which is also their space's.

    An erasure leaves a new row without a name for a day, so that late calls are recognized.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    app = models.ForeignKey(App, models.CASCADE, related_name="end_users", db_index=False)
    name = models.CharField("the app's ID for them", max_length=MAX_END_USER_ID_CHARS, blank=True)
    digest = models.CharField(max_length=64, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    first_write_at = models.DateTimeField(null=True, help_text="Until then they have no space.")

    erased_at = models.DateTimeField(null=True, help_text="Set for a day after an erasure.")
    erased_writes = models.JSONField(default=list, help_text="Digests of whole keyed requests.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["app", "digest"], name="one_end_user_an_id"),
        ]
        indexes = [
            models.Index(fields=["app", "first_write_at", "id"], name="end_user_by_first_write"),
            models.Index(
                fields=["erased_at"], condition=Q(erased_at__isnull=False), name="end_user_erased"
            ),
        ]

    def __str__(self) -> str:
        # Not the name, which must never reach a log.
        return f"end user {self.id}"

    @staticmethod
    def digest_of(app_id: uuid.UUID, name: str) -> str:
        return hashlib.sha256(app_id.bytes + name.encode(errors="replace")).hexdigest()
