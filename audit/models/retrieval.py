"""The retrieval audit: what agents looked for, and what went unanswered.

Notes and tokens appear by value, so these rows outlive them. A note is named by its ID and
revision, never by a copy of its title: pages look the title up with the viewer's current rights.
"""

import uuid
from typing import NotRequired, TypedDict
from uuid import UUID

from django.db import models
from django.db.models import Case, Q, Value, When

from heartwood.models import Organization, User


class AuditedTool(models.TextChoices):
    SEARCH = "search", "Search"
    RECALL = "recall", "Recall"
    OPEN = "get_note", "Open"


class Verdict(models.TextChoices):
    """Every call is exactly one of these. All but the first are misses."""

    ANSWERED = "answered", "Answered"
    WEAK = "weak", "Weak"
    FILTERED = "filtered", "Filtered"
    EMPTY = "empty", "Empty"


class Hit(TypedDict):
    """A note that a call met. `reason` is empty if it was returned, and `detail` words it.

    One that `is_private` is in the own space of the end user who asked.
    """

    note_id: str
    revision: int
    score: float | None
    note_class: str
    reason: str
    detail: str
    successor_id: NotRequired[str]
    is_private: NotRequired[bool]


class Retention(models.Model):
    """How long an organization keeps lines, once an admin has chosen."""

    organization = models.OneToOneField(Organization, models.CASCADE, primary_key=True)
    days = models.PositiveSmallIntegerField()

    def __str__(self) -> str:
        return f"{self.days} days"


class Trail(models.Model):
    """All that one member's agents looked for. Whoever changes it locks this row first."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+", db_index=False)
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    # Advances when lines come or go, so that work prepared outside the lock can tell it is stale.
    version = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["organization", "owner"], name="one_trail_a_member"),
        ]

    def __str__(self) -> str:
        return f"trail {self.pk}"


class Ask(models.Model):
    """Who asked what, and how: enough to ask it again."""

    time = models.DateTimeField()
    token_id = models.UUIDField()
    end_user_id = models.UUIDField(null=True, help_text="For whom an app's token asked.")
    agent_name = models.CharField(max_length=100)
    tool = models.CharField(max_length=16, choices=AuditedTool)
    query = models.TextField(blank=True, help_text="Empty when get_note found its note.")
    settings = models.JSONField(default=dict, help_text="The other arguments, by their names.")

    class Meta:
        abstract = True


class Call(Ask):
    """An ask and its answer. The ID is the reply's `recall_id` or `retrieval_id`."""

    id = models.UUIDField(primary_key=True)
    evidence = models.CharField(max_length=16)
    count = models.PositiveSmallIntegerField()
    hits = models.JSONField(default=list, help_text="Every note returned, best first.")
    dropped = models.JSONField(default=list, help_text="Every note that the reply left out.")
    lead = models.JSONField(null=True, help_text="The note that best explains a miss.")
    support = models.CharField(
        max_length=8, blank=True, default="", db_default="", help_text="As the reply gave it."
    )
    review_due = models.BooleanField(
        default=False, db_default=False, help_text="Whether it waits for a second look."
    )
    by_newcomer = models.BooleanField(
        default=False, db_default=False, help_text="The end user had not written anything yet."
    )

    class Meta:
        abstract = True

    @property
    def disclosed_note_ids(self) -> set[UUID]:
        return {UUID(hit["note_id"]) for hit in (*self.hits, *self.dropped)}


class Capture(Call):
    """A call that waits to become a line. It has no foreign key, which could fail a commit."""

    organization_id = models.UUIDField()
    owner_id = models.UUIDField()

    class Meta:
        indexes = [models.Index(fields=["time"], name="capture_by_time")]

    def __str__(self) -> str:
        return f"capture {self.id}"

    @property
    def missed(self) -> bool:
        return self.evidence != "found" or self.support == "weak"


class Line(Call):
    trail = models.ForeignKey(Trail, models.CASCADE, related_name="lines", db_index=False)
    lowered = models.BooleanField(
        default=False, db_default=False, help_text="A second look found that no hit answers."
    )
    # Derived, so that it is also right for a line that a worker of format 1 files.
    verdict = models.GeneratedField(
        expression=Case(
            # A filtered call missed its best match, even if it returned something else.
            When(evidence="filtered", then=Value("filtered")),
            When(~Q(evidence="found"), then=Value("empty")),
            When(Q(support="weak") | Q(lowered=True), then=Value("weak")),
            default=Value("answered"),
        ),
        output_field=models.CharField(max_length=8, choices=Verdict),
        db_persist=True,
    )
    empty = models.BooleanField(db_default=False, help_text="Only format 1 reads and writes it.")
    spot_id = models.UUIDField(null=True, help_text="The blind spot that counted this miss.")

    class Meta:
        # One for each filter of the history. The trailing columns serve filters in combination.
        indexes = [
            models.Index(fields=["trail", "time", "id"], name="line_by_time"),
            models.Index(
                fields=["trail", "tool", "time", "id", "verdict", "agent_name"], name="line_by_tool"
            ),
            models.Index(
                fields=["trail", "agent_name", "time", "id", "verdict", "tool"],
                name="line_by_agent",
            ),
            models.Index(fields=["trail", "verdict", "time", "id"], name="line_by_verdict"),
            models.Index(fields=["trail", "time"], condition=Q(review_due=True), name="line_due"),
            models.Index(
                fields=["end_user_id", "time", "id"],
                condition=Q(end_user_id__isnull=False),
                name="line_by_end_user",
            ),
            models.Index(
                fields=["spot_id", "end_user_id"],
                condition=Q(spot_id__isnull=False, end_user_id__isnull=False),
                name="line_by_spot",
            ),
        ]

    def __str__(self) -> str:
        return f"line {self.id}"

    @property
    def missed(self) -> bool:
        return bool(self.verdict != Verdict.ANSWERED)


class Tally(models.Model):
    """A running count of lines, so that no page has to count them."""

    trail = models.ForeignKey(Trail, models.CASCADE, related_name="+", db_index=False)
    key = models.BigIntegerField(help_text="A digest of what is counted.")
    calls = models.PositiveIntegerField(default=0)
    weak = models.PositiveIntegerField(default=0, db_default=0)
    filtered = models.PositiveIntegerField(default=0, db_default=0)
    empty = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["trail", "key"], name="one_%(class)s_a_key")]

    @property
    def answered(self) -> int:
        return self.calls - self.weak - self.filtered - self.empty


class DayTally(Tally):
    day = models.DateField()
    agent_name = models.CharField(max_length=100)

    def __str__(self) -> str:
        return f"tally of {self.day}"


class QueryTally(Tally):
    query = models.TextField()

    class Meta(Tally.Meta):
        indexes = [models.Index(fields=["trail", "calls", "id"], name="query_by_calls")]

    def __str__(self) -> str:
        return f"tally of query {self.key}"


class NoteTally(Tally):
    """How often a note was opened, or was the first result."""

    note_id = models.UUIDField()

    class Meta(Tally.Meta):
        indexes = [models.Index(fields=["trail", "calls", "id"], name="note_by_calls")]

    def __str__(self) -> str:
        return f"tally of note {self.note_id}"


class Status(models.TextChoices):
    # One miss is not yet a blind spot, and no page shows it as one.
    SUSPECTED = "suspected", "Suspected"
    OPEN = "open", "Open"
    RESOLVED = "resolved", "Resolved"
    DISMISSED = "dismissed", "Dismissed"


class BlindSpot(models.Model):
    """Misses that ask the same thing."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    trail = models.ForeignKey(Trail, models.CASCADE, related_name="spots", db_index=False)
    status = models.CharField(max_length=16, choices=Status, default=Status.SUSPECTED)
    misses = models.PositiveIntegerField(default=0)
    end_users = models.PositiveIntegerField(
        default=0, db_default=0, help_text="How many different ones its misses were for."
    )
    missed_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)
    lead = models.JSONField(null=True, help_text="The note that explains it, or that resolved it.")
    vouched = models.BooleanField(
        default=False, db_default=False, help_text="The owner said that `lead` answers it."
    )
    rejected = models.JSONField(
        default=dict,
        db_default={},
        help_text="By note ID, a revision that the owner said does not answer it.",
    )
    answers = models.JSONField(
        default=dict,
        db_default={},
        help_text="By token ID, what a real call got since the latest miss.",
    )

    watched = models.BooleanField(default=True, help_text="False once no asking token is live.")
    checked_at = models.DateTimeField(null=True)
    checked_version = models.BigIntegerField(default=-1, help_text="Of the notes that were asked.")

    class Meta:
        indexes = [
            models.Index(fields=["trail", "status", "misses", "missed_at"], name="spot_by_misses"),
            models.Index(fields=["status", "watched", "checked_at"], name="spot_by_check"),
        ]

    def __str__(self) -> str:
        return f"blind spot {self.id}"


class Variant(Ask):
    """One agent's wording of a blind spot, with the time and settings of its latest miss.

    An app's end users share it, so that there are no more of these than there are wordings.
    """

    trail = models.ForeignKey(Trail, models.CASCADE, related_name="variants", db_index=False)
    spot = models.ForeignKey(BlindSpot, models.CASCADE, related_name="variants", db_index=False)
    key = models.BigIntegerField(help_text="A digest of the asker, the tool and the exact query.")
    line_id = models.UUIDField()
    misses = models.PositiveIntegerField(default=0)

    words_key = models.BigIntegerField(help_text="Shared by queries that have the same words.")
    model = models.CharField(max_length=200, blank=True, help_text="What made the vector.")
    vector = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["spot", "key"], name="one_variant_a_key")]
        indexes = [
            models.Index(fields=["trail", "words_key"], name="variant_by_words"),
            models.Index(fields=["trail", "time"], name="variant_by_time"),
            models.Index(fields=["spot", "misses", "time"], name="variant_by_misses"),
            models.Index(fields=["spot", "time"], name="variant_in_spot_by_time"),
        ]

    def __str__(self) -> str:
        return f"variant {self.pk} of blind spot {self.spot_id}"
