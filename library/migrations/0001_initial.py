import datetime
import secrets
from functools import partial

import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Account",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "username",
                    models.CharField(
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                    ),
                ),
                ("email", models.EmailField(blank=True, max_length=254)),
                (
                    "role",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Reader"), (2, "Editor"), (3, "Administrator")],
                        default=1,
                        help_text="Readers browse. Editors also change books. Administrators also manage accounts.",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True, help_text="Untick to stop this account signing in.", verbose_name="active"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Catalogue",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.CharField(default=partial(secrets.token_hex, 12), max_length=24)),
                ("revision", models.BigIntegerField(default=0)),
                ("stamp", models.CharField(blank=True, max_length=24)),
                ("highest_book", models.BigIntegerField(default=0)),
                ("links_stamp", models.CharField(default=partial(secrets.token_hex, 12), max_length=24)),
                ("setup_token", models.CharField(blank=True, max_length=24)),
            ],
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("alias", "Alias"),
                            ("parent", "Parent"),
                            ("shelf", "Shelf"),
                            ("distinct", "Distinct"),
                        ],
                        max_length=8,
                    ),
                ),
                ("source", models.TextField()),
                ("target", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Book",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.TextField()),
                ("authors", models.JSONField(blank=True, default=list)),
                ("isbn", models.CharField(blank=True, max_length=13, verbose_name="ISBN")),
                ("year", models.SmallIntegerField(blank=True, null=True)),
                ("rating", models.FloatField(blank=True, null=True)),
                ("notes", models.TextField(blank=True)),
                (
                    "added",
                    models.DateField(blank=True, default=datetime.date.today, null=True, verbose_name="date added"),
                ),
                ("status", models.TextField(blank=True, editable=False)),
                ("title_key", models.BinaryField()),
                ("author_key", models.BinaryField()),
                ("name_key", models.BigIntegerField(db_index=True, editable=False)),
                ("title_words", models.TextField(editable=False)),
                ("author_words", models.TextField(editable=False)),
                ("revision", models.BigIntegerField(db_index=True, editable=False)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["title_key", "id"], name="book_by_title"),
                    models.Index(fields=["author_key", "title_key", "id"], name="book_by_author"),
                    models.Index(fields=["isbn"], name="book_by_isbn"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("username", models.CharField(blank=True, db_index=True, max_length=150)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("edit", "Edit"),
                            ("import", "Import"),
                            ("organising", "Organising"),
                            ("undo", "Undo"),
                        ],
                        max_length=16,
                    ),
                ),
                ("summary", models.TextField()),
                ("books", models.BigIntegerField(default=0)),
                (
                    "account",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "undoes",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="undone_by",
                        to="library.change",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SourceId",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255, unique=True)),
                (
                    "book",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="source_ids", to="library.book"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                (
                    "step",
                    models.CharField(
                        choices=[
                            ("previewing", "Previewing"),
                            ("previewed", "Previewed"),
                            ("refused", "Refused"),
                            ("importing", "Importing"),
                            ("stopped", "Stopped"),
                            ("imported", "Imported"),
                        ],
                        default="stopped",
                        max_length=12,
                    ),
                ),
                ("touched", models.DateTimeField(default=django.utils.timezone.now)),
                ("options", models.JSONField(default=dict)),
                ("rows_done", models.BigIntegerField(default=0)),
                ("rows", models.BigIntegerField(default=0)),
                ("findings", models.JSONField(default=dict)),
                ("error", models.TextField(blank=True)),
                (
                    "account",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UploadPiece",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="library.upload"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("revision", models.BigIntegerField(primary_key=True, serialize=False)),
                ("stamp", models.CharField(default=partial(secrets.token_hex, 12), max_length=24)),
                ("first_book", models.BigIntegerField(null=True)),
                ("last_book", models.BigIntegerField(null=True)),
                ("books", models.TextField(blank=True)),
                ("tagging", models.JSONField(default=dict)),
                ("records", models.JSONField(default=dict)),
                (
                    "change",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="entries", to="library.change"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["first_book", "last_book"], name="entry_by_books")],
            },
        ),
    ]
