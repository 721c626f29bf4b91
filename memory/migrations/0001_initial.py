import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import memory.models.notes


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("heartwood", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Explanation",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        help_text="The recall's ID.", primary_key=True, serialize=False
                    ),
                ),
                ("organization_id", models.UUIDField()),
                ("owner_id", models.UUIDField()),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                (
                    "outcomes",
                    models.TextField(help_text="JSON, written by memory.recall.explanations."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "note_class",
                    models.CharField(
                        choices=[("note", "note"), ("memory", "memory")],
                        max_length=8,
                        verbose_name="class",
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("trashed_at", models.DateTimeField(editable=False, null=True)),
                ("position", models.PositiveBigIntegerField(editable=False)),
                ("version", models.PositiveBigIntegerField(editable=False)),
            ],
        ),
        migrations.CreateModel(
            name="PendingScrub",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "vacuumed",
                    models.BooleanField(
                        default=False, help_text="Only the journal is left to empty."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "agent_name",
                    models.CharField(
                        blank=True, help_text="Empty if a person wrote.", max_length=100
                    ),
                ),
                ("token_id", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("salt", models.CharField(default=memory.models.notes.new_salt, max_length=32)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("semantic", "semantic"),
                            ("episodic", "episodic"),
                            ("procedural", "procedural"),
                        ],
                        max_length=12,
                    ),
                ),
                ("category", models.CharField(blank=True, max_length=200)),
                ("tags", models.JSONField(blank=True, default=list)),
                (
                    "classification",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "public"),
                            (1, "internal"),
                            (2, "confidential"),
                            (3, "restricted"),
                        ]
                    ),
                ),
                ("personal_data", models.BooleanField()),
                ("subject", models.CharField(blank=True, max_length=200)),
                ("occurred_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("thread", models.CharField(blank=True, max_length=200)),
                ("supersedes", models.JSONField(blank=True, default=list, help_text="Note IDs.")),
                ("fingerprint", models.BigIntegerField(db_index=True)),
                ("title", models.CharField(max_length=300)),
                (
                    "properties",
                    models.TextField(
                        blank=True, help_text="An imported file's other keys, as JSON."
                    ),
                ),
                ("body", models.TextField()),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "note",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="memory.note",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="note",
            name="current",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="current_of",
                to="memory.revision",
            ),
        ),
        migrations.CreateModel(
            name="Space",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("slug", models.SlugField(db_index=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("version", models.PositiveBigIntegerField(default=0, editable=False)),
                ("epoch", models.UUIDField(default=uuid.uuid4, editable=False)),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spaces",
                        to="heartwood.organization",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pin",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("set_name", models.CharField(blank=True, max_length=100)),
                ("position", models.PositiveIntegerField()),
                (
                    "note",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pins",
                        to="memory.note",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pins",
                        to="memory.space",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="note",
            name="space",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="notes",
                to="memory.space",
            ),
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "label",
                    models.CharField(help_text="Reminds admins whom it is for.", max_length=100),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("is_admin", models.BooleanField(default=False)),
                (
                    "clearance",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "public"),
                            (1, "internal"),
                            (2, "confidential"),
                            (3, "restricted"),
                        ]
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("expires_at", models.DateTimeField()),
                (
                    "invited_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="heartwood.membership",
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="heartwood.organization",
                    ),
                ),
                ("spaces", models.ManyToManyField(blank=True, related_name="+", to="memory.space")),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("can_write", models.BooleanField(default=True)),
                (
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="heartwood.membership",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="memory.space",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=100, verbose_name="agent name")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "prefix",
                    models.CharField(
                        editable=False, help_text="To tell tokens apart.", max_length=12
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        choices=[("read", "read"), ("write", "write")],
                        default="write",
                        max_length=8,
                    ),
                ),
                (
                    "clearance",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "public"),
                            (1, "internal"),
                            (2, "confidential"),
                            (3, "restricted"),
                        ],
                        default=1,
                    ),
                ),
                ("all_spaces", models.BooleanField(default=True)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("last_used_at", models.DateTimeField(editable=False, null=True)),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to="heartwood.organization",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("spaces", models.ManyToManyField(blank=True, related_name="+", to="memory.space")),
            ],
        ),
        migrations.CreateModel(
            name="RecallCheck",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("query", models.TextField()),
                ("category", models.CharField(blank=True, max_length=200)),
                (
                    "tags",
                    models.TextField(
                        blank=True, help_text="Separated by U+001F, so searchable as typed."
                    ),
                ),
                (
                    "settings",
                    models.JSONField(
                        help_text="The settings that are not text, as a chain row has them."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("failing", "failing"),
                            ("passing", "passing"),
                            ("stopped", "stopped"),
                        ],
                        max_length=8,
                    ),
                ),
                ("ran_at", models.DateTimeField()),
                (
                    "ran_against",
                    models.CharField(
                        help_text="A digest of the asker's rights and their spaces' versions.",
                        max_length=64,
                    ),
                ),
                (
                    "met_note_ids",
                    models.JSONField(
                        default=list,
                        help_text="Every note that a run returned or dropped, for erasure.",
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="heartwood.organization",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "token",
                    models.ForeignKey(
                        help_text="Null: the owner asks.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.token",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="IdempotencyRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key_digest", models.CharField(max_length=64)),
                ("request_digest", models.CharField(max_length=64)),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.revision",
                    ),
                ),
                (
                    "token",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.token",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ImportRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "place",
                    models.CharField(
                        db_index=True, help_text="A digest, never a path.", max_length=64
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        help_text="The last one that agreed with the file."
                    ),
                ),
                (
                    "stated",
                    models.JSONField(help_text="The names of the labels that the file gave."),
                ),
                ("origin_id", models.UUIDField(db_index=True, null=True)),
                ("origin_revision", models.PositiveIntegerField(default=0)),
                (
                    "first_revision",
                    models.PositiveIntegerField(help_text="The one that `origin_revision` became."),
                ),
                (
                    "note",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to="memory.note",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("note", "place"), name="one_record_a_note_and_place"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.PositiveIntegerField()),
                ("end", models.PositiveIntegerField()),
                ("terms", models.BinaryField(help_text="A 64-bit key for each keyword.")),
                ("asks", models.BooleanField(help_text="Whether it holds a question.")),
                (
                    "model",
                    models.CharField(blank=True, help_text="What made the vector.", max_length=200),
                ),
                ("vector", models.BinaryField(default=b"")),
                (
                    "note",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="memory.note",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["model", "id"], name="passage_by_model")],
            },
        ),
        migrations.CreateModel(
            name="NeededNote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True, help_text="Empty if it was recalled.", max_length=12
                    ),
                ),
                (
                    "note",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.note",
                    ),
                ),
                (
                    "recall_check",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="needs",
                        to="memory.recallcheck",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("recall_check", "note"), name="a_note_is_needed_once"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["title"], name="revision_by_title"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(
                fields=("note", "number"), name="revisions_are_numbered"
            ),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(
                condition=models.Q(("owner", None)),
                fields=("organization", "slug"),
                name="one_project_a_slug",
            ),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(
                fields=("organization", "owner"), name="one_personal_space"
            ),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("owner__isnull", False), ("slug", "personal")),
                    models.Q(models.Q(("slug", "personal"), _negated=True), ("owner", None)),
                    _connector="OR",
                ),
                name="only_personal_spaces_have_owners",
            ),
        ),
        migrations.AddConstraint(
            model_name="pin",
            constraint=models.UniqueConstraint(
                fields=("space", "note"), name="one_pin_a_note_and_space"
            ),
        ),
        migrations.AddIndex(
            model_name="note",
            index=models.Index(fields=["space", "version"], name="note_by_version"),
        ),
        migrations.AddConstraint(
            model_name="note",
            constraint=models.UniqueConstraint(
                fields=("space", "position"), name="notes_have_an_order"
            ),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.UniqueConstraint(
                fields=("membership", "space"), name="one_grant_a_space"
            ),
        ),
        migrations.AddConstraint(
            model_name="token",
            constraint=models.UniqueConstraint(
                condition=models.Q(("revoked_at", None)),
                fields=("organization", "owner", "name"),
                name="live_tokens_have_distinct_names",
            ),
        ),
        migrations.AddConstraint(
            model_name="idempotencyrecord",
            constraint=models.UniqueConstraint(
                fields=("token", "key_digest"), name="one_write_a_key"
            ),
        ),
    ]
