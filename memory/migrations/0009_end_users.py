import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("heartwood", "0002_user_timezone"),
        ("memory", "0008_kept_pairs"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="App",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.SlugField(db_index=False)),
                (
                    "writes_to_projects",
                    models.BooleanField(
                        default=False,
                        help_text="Whether one end user's words may reach the others.",
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EndUser",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        blank=True, max_length=200, verbose_name="the app's ID for them"
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "first_write_at",
                    models.DateTimeField(help_text="Until then they have no space.", null=True),
                ),
                (
                    "erased_at",
                    models.DateTimeField(help_text="Set for a day after an erasure.", null=True),
                ),
                (
                    "erased_writes",
                    models.JSONField(default=list, help_text="Digests of whole keyed requests."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ScrubRest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("until", models.DateTimeField()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="space",
            name="one_project_a_slug",
        ),
        migrations.RemoveConstraint(
            model_name="space",
            name="only_personal_spaces_have_owners",
        ),
        migrations.AddField(
            model_name="explanation",
            name="end_user_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="pendingscrub",
            name="may_wait",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="proposal",
            name="end_user_id",
            field=models.UUIDField(db_index=True, null=True),
        ),
        migrations.AddIndex(
            model_name="explanation",
            index=models.Index(
                condition=models.Q(("end_user_id__isnull", False)),
                fields=["end_user_id"],
                name="explanation_by_end_user",
            ),
        ),
        migrations.AddField(
            model_name="app",
            name="organization",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="apps",
                to="heartwood.organization",
            ),
        ),
        migrations.AddField(
            model_name="app",
            name="owner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="token",
            name="app",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="tokens",
                to="memory.app",
            ),
        ),
        migrations.AddField(
            model_name="enduser",
            name="app",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="end_users",
                to="memory.app",
            ),
        ),
        migrations.AddField(
            model_name="space",
            name="end_user",
            field=models.OneToOneField(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="memory.enduser",
            ),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(
                condition=models.Q(("end_user", None), ("owner", None)),
                fields=("organization", "slug"),
                name="one_project_a_slug",
            ),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("end_user", None), ("owner__isnull", False), ("slug", "personal")),
                    models.Q(("end_user__isnull", False), ("owner", None), ("slug", "personal")),
                    models.Q(
                        models.Q(("slug", "personal"), _negated=True),
                        ("end_user", None),
                        ("owner", None),
                    ),
                    _connector="OR",
                ),
                name="only_personal_spaces_have_owners",
            ),
        ),
        migrations.AddConstraint(
            model_name="app",
            constraint=models.UniqueConstraint(
                fields=("organization", "name"), name="one_app_a_name"
            ),
        ),
        migrations.AddIndex(
            model_name="enduser",
            index=models.Index(
                fields=["app", "first_write_at", "id"], name="end_user_by_first_write"
            ),
        ),
        migrations.AddIndex(
            model_name="enduser",
            index=models.Index(
                condition=models.Q(("erased_at__isnull", False)),
                fields=["erased_at"],
                name="end_user_erased",
            ),
        ),
        migrations.AddConstraint(
            model_name="enduser",
            constraint=models.UniqueConstraint(fields=("app", "digest"), name="one_end_user_an_id"),
        ),
    ]
