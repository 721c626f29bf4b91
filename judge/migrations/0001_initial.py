import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("heartwood", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="JudgedRecall",
            fields=[
                (
                    "id",
                    models.UUIDField(primary_key=True, serialize=False, verbose_name="decision ID"),
                ),
                ("recall_id", models.UUIDField(db_index=True)),
                ("user_id", models.UUIDField(null=True)),
                ("token_id", models.UUIDField(null=True)),
                ("agent_name", models.CharField(blank=True, max_length=100)),
                (
                    "mode",
                    models.CharField(
                        choices=[("off", "off"), ("trial", "trial"), ("on", "on")], max_length=8
                    ),
                ),
                ("policy_version", models.PositiveIntegerField()),
                ("asked_at", models.DateTimeField()),
                ("deadline", models.DateTimeField()),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("waiting", "waiting for a worker"),
                            ("sending", "claimed by a worker"),
                            ("closed", "recorded"),
                        ],
                        max_length=8,
                    ),
                ),
                ("claimed_at", models.DateTimeField(null=True)),
                (
                    "disclosure",
                    models.CharField(
                        choices=[
                            ("not_sent", "not sent"),
                            ("answered", "answered"),
                            ("possibly_sent", "possibly sent"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("over_ceiling", "A note is classified above the egress ceiling"),
                            ("personal_data", "A note is labelled as personal data"),
                            ("secret", "The query or a note seems to hold a secret"),
                            ("still_sensitive", "Something sensitive was left after scrubbing"),
                            ("egress_refused", "The policy said no, or the egress check failed"),
                            ("operator_hold", "An operator has put the judge on hold"),
                            ("opted_out", "The judge was turned off before the request was sent"),
                            ("erased", "Data was erased before the request was sent"),
                            ("timeout", "No answer came before the deadline"),
                            ("rate_limited", "The service asked for fewer requests"),
                            ("http_error", "The service answered with an error"),
                            ("malformed_answer", "The service's answer made no sense"),
                            ("connection_failed", "The connection to the service failed"),
                            ("paused", "Calls are paused after repeated failures"),
                            ("no_key", "The worker has no usable API key"),
                            ("no_worker", "No worker took the request before the deadline"),
                            ("no_broker", "The broker did not take the task"),
                            ("interrupted", "The server or the worker stopped or failed"),
                            ("overloaded", "Too many trial recalls were waiting"),
                        ],
                        max_length=24,
                    ),
                ),
                ("top_changed", models.BooleanField(null=True)),
                ("call_ms", models.PositiveIntegerField(null=True)),
                ("input_tokens", models.PositiveIntegerField(null=True)),
                ("output_tokens", models.PositiveIntegerField(null=True)),
                (
                    "organization",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="heartwood.organization",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "organization",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="heartwood.organization",
                    ),
                ),
                ("version", models.PositiveIntegerField(default=0)),
                (
                    "version_id",
                    models.UUIDField(
                        default=uuid.uuid4, help_text="What its chain row is filed under."
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[("off", "off"), ("trial", "trial"), ("on", "on")],
                        default="off",
                        max_length=8,
                    ),
                ),
                (
                    "ceiling",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "public"),
                            (1, "internal"),
                            (2, "confidential"),
                            (3, "restricted"),
                        ],
                        default=1,
                    ),
                ),
                (
                    "destination",
                    models.CharField(
                        blank=True, help_text="Scheme, host and port.", max_length=300
                    ),
                ),
                ("erasures", models.PositiveBigIntegerField(default=0)),
            ],
            options={
                "verbose_name_plural": "policies",
            },
        ),
        migrations.CreateModel(
            name="OutboxItem",
            fields=[
                (
                    "judged",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="judge.judgedrecall",
                    ),
                ),
                (
                    "note_ids",
                    models.JSONField(help_text="In the order of the request's questions."),
                ),
                ("body", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Service",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(default=1, primary_key=True, serialize=False),
                ),
                ("held_since", models.DateTimeField(null=True)),
                (
                    "retry_at",
                    models.DateTimeField(help_text="From the service's Retry-After.", null=True),
                ),
                (
                    "failures",
                    models.PositiveIntegerField(default=0, help_text="Since the last answer."),
                ),
                ("paused_until", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_judge_service")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="judgedrecall",
            index=models.Index(fields=["organization", "-asked_at"], name="judged_by_time"),
        ),
        migrations.AddIndex(
            model_name="judgedrecall",
            index=models.Index(fields=["stage", "deadline"], name="judged_by_stage"),
        ),
    ]
