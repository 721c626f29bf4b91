"""Lines and tallies tell weak, filtered and empty calls apart."""

from collections import Counter
from datetime import UTC
from typing import Any

from django.db import migrations, models
from django.db.models import Case, F, Value, When
from django.db.models.functions import Greatest

from audit.retrieval.tallies import digest, query_key


def give_verdicts(apps: Any, schema_editor: Any) -> None:
    """A filtered call was counted as empty if it returned nothing, and else as answered."""
    lines = apps.get_model("audit", "Line").objects
    lines.exclude(evidence="found").update(
        verdict=Case(When(evidence="filtered", then=Value("filtered")), default=Value("empty"))
    )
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
    dependencies = [("audit", "0002_initial")]

    operations = [
        *(
            migrations.RemoveIndex("line", name)
            for name in ("line_by_tool", "line_by_agent", "line_empty")
        ),
        migrations.AddField(
            "line",
            "verdict",
            models.CharField(
                choices=[
                    ("answered", "Answered"),
                    ("weak", "Weak"),
                    ("filtered", "Filtered"),
                    ("empty", "Empty"),
                ],
                default="answered",
                help_text="A second look may lower it from answered to weak.",
                max_length=8,
            ),
            preserve_default=False,
        ),
        *(
            migrations.AddField(model, name, models.PositiveIntegerField(default=0, db_default=0))
            for model in ("daytally", "querytally", "notetally")
            for name in ("weak", "filtered")
        ),
        migrations.RunPython(give_verdicts),
    ]
