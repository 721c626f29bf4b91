import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from heartwood.classification import Level
from heartwood.models import Organization
from judge.values import Reason


class Mode(models.TextChoices):
    OFF = "off", "off"
    TRIAL = "trial", "trial"
    ON = "on", "on"


class Policy(models.Model):
    """The current version of an organization's provider policy. The chain holds every version."""

    organization = models.OneToOneField(
        Organization, models.CASCADE, primary_key=True, related_name="+"
    )
    version = models.PositiveIntegerField(default=0)
    version_id = models.UUIDField(
        default=uuid.uuid4, help_text="What its chain row is filed under."
    )
    mode = models.CharField(max_length=8, choices=Mode, default=Mode.OFF)
    ceiling = models.PositiveSmallIntegerField(choices=Level, default=Level.INTERNAL)
    destination = models.CharField(max_length=300, blank=True, help_text="Scheme, host and port.")
    # Lets a recall notice that the text in its hands may have been erased since it was read.
    erasures = models.PositiveBigIntegerField(default=0)

    class Meta:
        verbose_name_plural = "policies"

    def __str__(self) -> str:
        return f"judge policy, version {self.version}"


class Service(models.Model):
    """The one row that says whether the installation may call the judge just now."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    held_since = models.DateTimeField(null=True)
    retry_at = models.DateTimeField(null=True, help_text="From the service's Retry-After.")
    failures = models.PositiveIntegerField(default=0, help_text="Since the last answer.")
    key_refused = models.BooleanField(
        default=False, db_default=False, help_text="Since the last answer."
    )
    paused_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_judge_service")]

    def __str__(self) -> str:
        return "the judge's service"


class Stage(models.TextChoices):
    UNCHECKED = "unchecked", "waiting for the egress check"
    WAITING = "waiting", "waiting for a worker"
    SENDING = "sending", "claimed by a worker"
    CLOSED = "closed", "recorded"


class Disclosure(models.TextChoices):
    NOT_SENT = "not_sent", "not sent"
    ANSWERED = "answered", "answered"
    POSSIBLY_SENT = "possibly_sent", "possibly sent"


class JudgedRecall(models.Model):
    """Tracks a request until it is recorded, then indexes the record. The chain is the evidence."""

    id = models.UUIDField("decision ID", primary_key=True)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+", db_index=False)
    recall_id = models.UUIDField(db_index=True)
    user_id = models.UUIDField(null=True)
    token_id = models.UUIDField(null=True)
    end_user_id = models.UUIDField(null=True)
    agent_name = models.CharField(max_length=100, blank=True)
    mode = models.CharField(max_length=8, choices=Mode)
    policy_version = models.PositiveIntegerField()

    asked_at = models.DateTimeField()
    deadline = models.DateTimeField()
    stage = models.CharField(max_length=16, choices=Stage)
    draft = models.JSONField(null=True, help_text="The record so far, until the chain has a row.")
    claimed_at = models.DateTimeField(null=True)

    disclosure = models.CharField(max_length=16, choices=Disclosure)
    reason = models.CharField(max_length=24, choices=Reason, blank=True)
    top_changed = models.BooleanField(null=True)
    call_ms = models.PositiveIntegerField(null=True)
    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["organization", "-asked_at"], name="judged_by_time"),
            models.Index(fields=["stage", "deadline"], name="judged_by_stage"),
        ]

    def __str__(self) -> str:
        return f"decision {self.id}"

    def seconds_left(self) -> float:
        return max((self.deadline - timezone.now()).total_seconds(), 0)


class OutboxItem(models.Model):
    """The exact bytes of a request, from the moment it is prepared until a worker claims it."""

    judged = models.OneToOneField(JudgedRecall, models.CASCADE, primary_key=True, related_name="+")
    note_ids = models.JSONField(help_text="In the order of the request's questions.")
    body = models.BinaryField()

    def __str__(self) -> str:
        return f"request of decision {self.pk}"
