"""Lines and tallies tell weak, filtered and empty calls apart."""

from collections import Counter
from datetime import UTC
from typing import Any

from django.db import migrations, models
from django.db.models import F
from django.db.models.functions import Greatest

from audit.retrieval.tallies import digest, query_key


def count_filtered(apps: Any, schema_editor: Any) -> None:
    """A filtered call was counted as empty if it returned nothing, and else as answered."""
    lines = apps.get_model("audit", "Line").objects
    filtered, empty = Counter[tuple[str, int, int]](), Counter[tuple[str, int, int]]()
    for line in lines.filter(evidence="filtered").iterator():
        day_key = digest(line.time.astimezone(UTC).date(), line.agent_name)
        for model, key in (("DayTally", day_key), ("QueryTally", query_key(line.query))):
            filtered[model, line.trail_id, key] += 1
            empty[model, line.trail_id, key] += line.empty
    for (model, trail_id, key), count in filtered.items():
        apps.get_model("audit", model).objects.filter(trail_id=trail_id, key=key).update(
            filtered=count, empty=Greatest(F("empty") - empty[model, trail_id, key], 0)
        )


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0002_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="line",
            name="line_by_tool",
        ),
        migrations.RemoveIndex(
            model_name="line",
            name="line_by_agent",
        ),
        migrations.RemoveIndex(
            model_name="line",
            name="line_empty",
        ),
        migrations.AddField(
            model_name="blindspot",
            name="answers",
            field=models.JSONField(
                db_default={},
                default=dict,
                help_text="By token ID, what a real call got since the latest miss.",
            ),
        ),
        migrations.AddField(
            model_name="blindspot",
            name="rejected",
            field=models.JSONField(
                db_default={},
                default=dict,
                help_text="By note ID, a revision that the owner said does not answer it.",
            ),
        ),
        migrations.AddField(
            model_name="blindspot",
            name="vouched",
            field=models.BooleanField(
                db_default=False, default=False, help_text="The owner said that `lead` answers it."
            ),
        ),
        migrations.AddField(
            model_name="capture",
            name="review_due",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Whether it waits for a second look."
            ),
        ),
        migrations.AddField(
            model_name="capture",
            name="support",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="As the reply gave it.",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="daytally",
            name="filtered",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="daytally",
            name="weak",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="line",
            name="lowered",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="A second look found that no hit answers.",
            ),
        ),
        migrations.AddField(
            model_name="line",
            name="review_due",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Whether it waits for a second look."
            ),
        ),
        migrations.AddField(
            model_name="line",
            name="support",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="As the reply gave it.",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="notetally",
            name="filtered",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="notetally",
            name="weak",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="querytally",
            name="filtered",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="querytally",
            name="weak",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AlterField(
            model_name="line",
            name="empty",
            field=models.BooleanField(
                db_default=False, help_text="Only format 1 reads and writes it."
            ),
        ),
        migrations.AddField(
            model_name="line",
            name="verdict",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Case(
                    models.When(evidence="filtered", then=models.Value("filtered")),
                    models.When(
                        models.Q(("evidence", "found"), _negated=True), then=models.Value("empty")
                    ),
                    models.When(
                        models.Q(("support", "weak"), ("lowered", True), _connector="OR"),
                        then=models.Value("weak"),
                    ),
                    default=models.Value("answered"),
                ),
                output_field=models.CharField(
                    choices=[
                        ("answered", "Answered"),
                        ("weak", "Weak"),
                        ("filtered", "Filtered"),
                        ("empty", "Empty"),
                    ],
                    max_length=8,
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                fields=["trail", "tool", "time", "id", "verdict", "agent_name"], name="line_by_tool"
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                fields=["trail", "agent_name", "time", "id", "verdict", "tool"],
                name="line_by_agent",
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(fields=["trail", "verdict", "time", "id"], name="line_by_verdict"),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                condition=models.Q(("review_due", True)), fields=["trail", "time"], name="line_due"
            ),
        ),
        migrations.RunPython(count_filtered),
    ]
