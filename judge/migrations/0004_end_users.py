from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judge", "0003_key_refused"),
    ]

    operations = [
        migrations.AddField(
            model_name="judgedrecall",
            name="end_user_id",
            field=models.UUIDField(null=True),
        ),
    ]
