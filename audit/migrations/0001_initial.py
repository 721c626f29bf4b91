import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="BlindSpot",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("suspected", "Suspected"),
                            ("open", "Open"),
                            ("resolved", "Resolved"),
                            ("dismissed", "Dismissed"),
                        ],
                        default="suspected",
                        max_length=16,
                    ),
                ),
                ("misses", models.PositiveIntegerField(default=0)),
                ("missed_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "lead",
                    models.JSONField(
                        help_text="The note that explains it, or that resolved it.", null=True
                    ),
                ),
                (
                    "watched",
                    models.BooleanField(
                        default=True, help_text="False once no asking token is live."
                    ),
                ),
                ("checked_at", models.DateTimeField(null=True)),
                (
                    "checked_version",
                    models.BigIntegerField(default=-1, help_text="Of the notes that were asked."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Capture",
            fields=[
                ("time", models.DateTimeField()),
                ("token_id", models.UUIDField()),
                ("agent_name", models.CharField(max_length=100)),
                (
                    "tool",
                    models.CharField(
                        choices=[("search", "Search"), ("recall", "Recall"), ("get_note", "Open")],
                        max_length=16,
                    ),
                ),
                (
                    "query",
                    models.TextField(blank=True, help_text="Empty when get_note found its note."),
                ),
                (
                    "settings",
                    models.JSONField(
                        default=dict, help_text="The other arguments, by their names."
                    ),
                ),
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("evidence", models.CharField(max_length=16)),
                ("count", models.PositiveSmallIntegerField()),
                (
                    "hits",
                    models.JSONField(default=list, help_text="Every note returned, best first."),
                ),
                (
                    "dropped",
                    models.JSONField(default=list, help_text="Every note that the reply left out."),
                ),
                (
                    "lead",
                    models.JSONField(help_text="The note that best explains a miss.", null=True),
                ),
                ("organization_id", models.UUIDField()),
                ("owner_id", models.UUIDField()),
            ],
        ),
        migrations.CreateModel(
            name="DayTally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.BigIntegerField(help_text="A digest of what is counted.")),
                ("calls", models.PositiveIntegerField(default=0)),
                ("empty", models.PositiveIntegerField(default=0)),
                ("day", models.DateField()),
                ("agent_name", models.CharField(max_length=100)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seq", models.PositiveBigIntegerField()),
                ("event", models.CharField(max_length=64)),
                ("time", models.DateTimeField()),
                ("user_id", models.UUIDField(null=True)),
                (
                    "ref",
                    models.UUIDField(
                        help_text="The recall or decision that it is filed under.", null=True
                    ),
                ),
                ("hash", models.CharField(max_length=64)),
                ("row", models.TextField()),
            ],
            options={
                "verbose_name_plural": "entries",
            },
        ),
        migrations.CreateModel(
            name="Line",
            fields=[
                ("time", models.DateTimeField()),
                ("token_id", models.UUIDField()),
                ("agent_name", models.CharField(max_length=100)),
                (
                    "tool",
                    models.CharField(
                        choices=[("search", "Search"), ("recall", "Recall"), ("get_note", "Open")],
                        max_length=16,
                    ),
                ),
                (
                    "query",
                    models.TextField(blank=True, help_text="Empty when get_note found its note."),
                ),
                (
                    "settings",
                    models.JSONField(
                        default=dict, help_text="The other arguments, by their names."
                    ),
                ),
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("evidence", models.CharField(max_length=16)),
                ("count", models.PositiveSmallIntegerField()),
                (
                    "hits",
                    models.JSONField(default=list, help_text="Every note returned, best first."),
                ),
                (
                    "dropped",
                    models.JSONField(default=list, help_text="Every note that the reply left out."),
                ),
                (
                    "lead",
                    models.JSONField(help_text="The note that best explains a miss.", null=True),
                ),
                ("empty", models.BooleanField(help_text="Whether nothing relevant was returned.")),
                (
                    "spot_id",
                    models.UUIDField(help_text="The blind spot that counted this miss.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Log",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("size", models.PositiveBigIntegerField(default=0)),
                (
                    "last_hash",
                    models.CharField(
                        default="0000000000000000000000000000000000000000000000000000000000000000",
                        max_length=64,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="NoteTally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.BigIntegerField(help_text="A digest of what is counted.")),
                ("calls", models.PositiveIntegerField(default=0)),
                ("empty", models.PositiveIntegerField(default=0)),
                ("note_id", models.UUIDField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="QueryTally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.BigIntegerField(help_text="A digest of what is counted.")),
                ("calls", models.PositiveIntegerField(default=0)),
                ("empty", models.PositiveIntegerField(default=0)),
                ("query", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
