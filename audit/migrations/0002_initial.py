import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("audit", "0001_initial"),
        ("heartwood", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Retention",
            fields=[
                (
                    "organization",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="heartwood.organization",
                    ),
                ),
                ("days", models.PositiveSmallIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Subtree",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.PositiveBigIntegerField()),
                ("end", models.PositiveBigIntegerField()),
                ("hash", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Trail",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveBigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Variant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time", models.DateTimeField()),
                ("token_id", models.UUIDField()),
                ("agent_name", models.CharField(max_length=100)),
                (
                    "tool",
                    models.CharField(
                        choices=[("search", "Search"), ("recall", "Recall"), ("get_note", "Open")],
                        max_length=16,
                    ),
                ),
                (
                    "query",
                    models.TextField(blank=True, help_text="Empty when get_note found its note."),
                ),
                (
                    "settings",
                    models.JSONField(
                        default=dict, help_text="The other arguments, by their names."
                    ),
                ),
                (
                    "key",
                    models.BigIntegerField(
                        help_text="A digest of the token, the tool and the exact query."
                    ),
                ),
                ("line_id", models.UUIDField()),
                ("misses", models.PositiveIntegerField(default=0)),
                (
                    "words_key",
                    models.BigIntegerField(help_text="Shared by queries that have the same words."),
                ),
                (
                    "model",
                    models.CharField(blank=True, help_text="What made the vector.", max_length=200),
                ),
                ("vector", models.BinaryField(default=b"")),
            ],
        ),
        migrations.AddIndex(
            model_name="capture",
            index=models.Index(fields=["time"], name="capture_by_time"),
        ),
        migrations.CreateModel(
            name="SignedLog",
            fields=[
                (
                    "log",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="audit.log",
                    ),
                ),
                ("generation", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Verification",
            fields=[
                (
                    "log",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="audit.log",
                    ),
                ),
                ("run", models.UUIDField(default=uuid.uuid4)),
                ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("progressed_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("rows", models.PositiveBigIntegerField(default=0)),
                ("checked_rows", models.PositiveBigIntegerField(default=0)),
                ("unsigned_rows", models.PositiveBigIntegerField(default=0)),
                ("fault", models.TextField(blank=True)),
                ("bad_seq", models.PositiveBigIntegerField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="entry",
            name="log",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="entries",
                to="audit.log",
            ),
        ),
        migrations.AddField(
            model_name="subtree",
            name="log",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="subtrees",
                to="audit.log",
            ),
        ),
        migrations.AddField(
            model_name="trail",
            name="organization",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="heartwood.organization",
            ),
        ),
        migrations.AddField(
            model_name="trail",
            name="owner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="querytally",
            name="trail",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="audit.trail",
            ),
        ),
        migrations.AddField(
            model_name="notetally",
            name="trail",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="audit.trail",
            ),
        ),
        migrations.AddField(
            model_name="line",
            name="trail",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="lines",
                to="audit.trail",
            ),
        ),
        migrations.AddField(
            model_name="daytally",
            name="trail",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="audit.trail",
            ),
        ),
        migrations.AddField(
            model_name="blindspot",
            name="trail",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="spots",
                to="audit.trail",
            ),
        ),
        migrations.AddField(
            model_name="variant",
            name="spot",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="variants",
                to="audit.blindspot",
            ),
        ),
        migrations.AddField(
            model_name="variant",
            name="trail",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="variants",
                to="audit.trail",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["ref"], name="entry_by_ref"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["log", "event", "seq"], name="entry_by_event"),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(fields=("log", "seq"), name="chain_never_forks"),
        ),
        migrations.AddConstraint(
            model_name="subtree",
            constraint=models.UniqueConstraint(
                fields=("log", "end", "start"), name="one_hash_a_subtree"
            ),
        ),
        migrations.AddConstraint(
            model_name="trail",
            constraint=models.UniqueConstraint(
                fields=("organization", "owner"), name="one_trail_a_member"
            ),
        ),
        migrations.AddIndex(
            model_name="querytally",
            index=models.Index(fields=["trail", "calls", "id"], name="query_by_calls"),
        ),
        migrations.AddConstraint(
            model_name="querytally",
            constraint=models.UniqueConstraint(
                fields=("trail", "key"), name="one_querytally_a_key"
            ),
        ),
        migrations.AddIndex(
            model_name="notetally",
            index=models.Index(fields=["trail", "calls", "id"], name="note_by_calls"),
        ),
        migrations.AddConstraint(
            model_name="notetally",
            constraint=models.UniqueConstraint(fields=("trail", "key"), name="one_notetally_a_key"),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(fields=["trail", "time", "id"], name="line_by_time"),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                fields=["trail", "tool", "time", "id", "empty", "agent_name"], name="line_by_tool"
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                fields=["trail", "agent_name", "time", "id", "empty", "tool"], name="line_by_agent"
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                condition=models.Q(("empty", True)),
                fields=["trail", "time", "id"],
                name="line_empty",
            ),
        ),
        migrations.AddConstraint(
            model_name="daytally",
            constraint=models.UniqueConstraint(fields=("trail", "key"), name="one_daytally_a_key"),
        ),
        migrations.AddIndex(
            model_name="blindspot",
            index=models.Index(
                fields=["trail", "status", "misses", "missed_at"], name="spot_by_misses"
            ),
        ),
        migrations.AddIndex(
            model_name="blindspot",
            index=models.Index(fields=["status", "watched", "checked_at"], name="spot_by_check"),
        ),
        migrations.AddIndex(
            model_name="variant",
            index=models.Index(fields=["trail", "words_key"], name="variant_by_words"),
        ),
        migrations.AddIndex(
            model_name="variant",
            index=models.Index(fields=["trail", "time"], name="variant_by_time"),
        ),
        migrations.AddConstraint(
            model_name="variant",
            constraint=models.UniqueConstraint(fields=("spot", "key"), name="one_variant_a_key"),
        ),
    ]
