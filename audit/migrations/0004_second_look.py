"""Apart from 0003, because PostgreSQL cannot alter a table whose rows it has just changed."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0003_verdicts"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="line",
            name="empty",
        ),
        migrations.AddField(
            model_name="blindspot",
            name="answers",
            field=models.JSONField(
                default=dict, help_text="By token ID, what a real call got since the latest miss."
            ),
        ),
        migrations.AddField(
            model_name="blindspot",
            name="rejected",
            field=models.JSONField(
                default=dict,
                help_text="By note ID, a revision that the owner said does not answer it.",
            ),
        ),
        migrations.AddField(
            model_name="blindspot",
            name="vouched",
            field=models.BooleanField(
                default=False, help_text="The owner said that `lead` answers it."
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
    ]
