from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0003_mention_review"),
    ]

    operations = [
        migrations.AddField(
            model_name="passage",
            name="context",
            field=models.TextField(
                db_default="", default="", help_text="The headings and table header above it."
            ),
        ),
        migrations.AddField(
            model_name="passage",
            name="indent",
            field=models.PositiveSmallIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="passage",
            name="role",
            field=models.PositiveSmallIntegerField(
                db_default=0, default=0, help_text="What begins here."
            ),
        ),
        migrations.AddField(
            model_name="passage",
            name="wording",
            field=models.BigIntegerField(
                db_default=0, default=0, help_text="In the first: what copies share."
            ),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(
                condition=models.Q(("role", 0)), fields=["note"], name="passage_of_format_1"
            ),
        ),
    ]
