"""One migration, and so one transaction: an upgrade that is cut short leaves ratings and statuses as they were."""

import secrets
from functools import partial
from typing import Any

import django.db.models.deletion
from django.core.management import CommandError
from django.db import migrations, models

from library.migrations._version_1.convert import READING_COLUMNS, convert


def make_readings(apps: Any, schema_editor: Any) -> None:
    books = apps.get_model("library", "Book").objects.exclude(rating=None, status="")
    rows = books.values_list("id", "rating", "status").iterator()
    readings = convert(apps, {book: (rating, status) for book, rating, status in rows})
    columns = ", ".join(READING_COLUMNS)
    insert = f"INSERT INTO library_reading ({columns}, review, read) VALUES (%s, %s, %s, %s, %s, '', '[]')"
    with schema_editor.connection.cursor() as cursor:
        for batch in readings:
            cursor.executemany(insert, batch)
    # PostgreSQL alters no table while it has checks pending.
    schema_editor.connection.check_constraints(["library_reading"])


def refuse_to_lose_readings(apps: Any, schema_editor: Any) -> None:
    if apps.get_model("library", "Entry").objects.exists():
        raise CommandError("Readings cannot be made shared again: restore a backup from before the upgrade.")


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0004_jobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="Cover",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("content", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="account",
            name="reader",
            field=models.CharField(default="", editable=False, max_length=24),
        ),
        migrations.AddField(
            model_name="book",
            name="cover",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="book",
            name="description",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="book",
            name="description_words",
            field=models.TextField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="book",
            name="extra",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="book",
            name="language",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="book",
            name="language_words",
            field=models.TextField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="book",
            name="notes_words",
            field=models.TextField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="book",
            name="pages",
            field=models.IntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="book",
            name="publisher",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="book",
            name="publisher_words",
            field=models.TextField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="book",
            name="series",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="book",
            name="series_number",
            field=models.FloatField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="book",
            name="series_words",
            field=models.TextField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="book",
            name="subject_words",
            field=models.TextField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="book",
            name="subjects",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="catalogue",
            name="owner_reader",
            field=models.CharField(default=partial(secrets.token_hex, 12), max_length=24),
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("reader", models.CharField(max_length=24)),
                ("status", models.CharField(blank=True, max_length=20)),
                ("rating", models.FloatField(blank=True, null=True)),
                ("review", models.TextField(blank=True)),
                ("read", models.JSONField(blank=True, default=list)),
                ("last_imported", models.TextField(blank=True)),
                (
                    "book",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="readings", to="library.book"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("reader", "book"), name="one_reading_a_reader_and_book")
                ],
            },
        ),
        migrations.RunPython(make_readings, refuse_to_lose_readings),
        migrations.AlterField(
            model_name="account",
            name="reader",
            field=models.CharField(default=partial(secrets.token_hex, 12), editable=False, max_length=24, unique=True),
        ),
        migrations.RemoveField(
            model_name="book",
            name="rating",
        ),
        migrations.RemoveField(
            model_name="book",
            name="status",
        ),
    ]
