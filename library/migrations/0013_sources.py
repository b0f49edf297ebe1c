from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from library.migrations._version_11.sources import infer_sources


def convert(apps: Any, schema_editor: Any) -> None:
    infer_sources(apps)
    readings = apps.get_model("library", "Reading").objects
    readings.filter(status="", rating=None, review="", read=[]).delete()  # They held only `last_imported`.
    schema_editor.connection.check_constraints()  # PostgreSQL makes no index while it has checks pending.


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0012_job_queue_and_embeddings"),
    ]

    operations = [
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("reader", models.CharField(max_length=24)),
                ("kind", models.CharField(blank=True, max_length=20)),
            ],
        ),
        migrations.RemoveField(
            model_name="reading",
            name="last_imported",
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.TextField()),
                ("format", models.TextField(blank=True)),
                ("options", models.JSONField(default=dict)),
                ("headers", models.JSONField(default=list)),
                ("columns", models.JSONField(default=dict)),
                ("layout", models.BigIntegerField(default=0)),
                ("missing", models.JSONField(default=list)),
                (
                    "change",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="library.change"
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="imports", to="library.source"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SourceRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first", models.BigIntegerField(null=True)),
                ("book", models.BigIntegerField(db_index=True)),
                ("said", models.JSONField(default=dict)),
                ("unsaid", models.JSONField(default=list)),
                ("fingerprint", models.BigIntegerField(default=0)),
                ("is_complete", models.BooleanField(default=False)),
                ("is_inferred", models.BooleanField(default=False)),
                (
                    "imported",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="rows", to="library.import"
                    ),
                ),
            ],
        ),
        migrations.DeleteModel(
            name="UploadBatch",
        ),
        migrations.RunPython(convert, migrations.RunPython.noop),
    ]
