from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judge", "0002_unchecked_trials"),
    ]

    operations = [
        migrations.AddField(
            model_name="service",
            name="key_refused",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Since the last answer."
            ),
        ),
    ]
