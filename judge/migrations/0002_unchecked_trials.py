from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judge", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="judgedrecall",
            name="draft",
            field=models.JSONField(
                help_text="The record so far, until the chain has a row.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="judgedrecall",
            name="stage",
            field=models.CharField(
                choices=[
                    ("unchecked", "waiting for the egress check"),
                    ("waiting", "waiting for a worker"),
                    ("sending", "claimed by a worker"),
                    ("closed", "recorded"),
                ],
                max_length=16,
            ),
        ),
    ]
