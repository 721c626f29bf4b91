from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0004_end_users"),
    ]

    operations = [
        migrations.AddField(
            model_name="blindspot",
            name="end_users",
            field=models.PositiveIntegerField(
                db_default=0, default=0, help_text="How many different ones its misses were for."
            ),
        ),
        migrations.AddIndex(
            model_name="line",
            index=models.Index(
                condition=models.Q(("end_user_id__isnull", False), ("spot_id__isnull", False)),
                fields=["spot_id", "end_user_id"],
                name="line_by_spot",
            ),
        ),
        migrations.AddIndex(
            model_name="variant",
            index=models.Index(fields=["spot", "misses", "time"], name="variant_by_misses"),
        ),
        migrations.AddIndex(
            model_name="variant",
            index=models.Index(fields=["spot", "time"], name="variant_in_spot_by_time"),
        ),
    ]
