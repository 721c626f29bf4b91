from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0003_verdicts"),
    ]

    operations = [
        migrations.AddField(
            model_name="capture",
            name="by_newcomer",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="The end user had not written anything yet.",
            ),
        ),
        migrations.AddField(
            model_name="capture",
            name="end_user_id",
            field=models.UUIDField(help_text="For whom an app's token asked.", null=True),
        ),
        migrations.AddField(
            model_name="line",
            name="by_newcomer",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="The end user had not written anything yet.",
            ),
        ),
        migrations.AddField(
            model_name="line",
            name="end_user_id",
            field=models.UUIDField(help_text="For whom an app's token asked.", null=True),
        ),
        migrations.AddField(
            model_name="variant",
            name="end_user_id",
            field=models.UUIDField(help_text="For whom an app's token asked.", null=True),
        ),
        migrations.AlterField(
            model_name="variant",
            name="key",
            field=models.BigIntegerField(
                help_text="A digest of the asker, the tool and the exact query."
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                condition=models.Q(("end_user_id__isnull", False)),
                fields=["end_user_id", "time", "id"],
                name="line_by_end_user",
            ),
        ),
    ]
