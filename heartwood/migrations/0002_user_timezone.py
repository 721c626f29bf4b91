from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("heartwood", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="timezone",
            field=models.CharField(
                db_default="UTC", default="UTC", max_length=64, verbose_name="time zone"
            ),
        ),
    ]
