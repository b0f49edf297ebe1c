from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def delete_uploads(apps: Any, schema_editor: Any) -> None:
    """Deletes the files that were waiting to be imported, as restoring a backup does. Books that were saved stay."""
    apps.get_model("library", "Upload").objects.all().delete()
    # PostgreSQL alters no table while it has checks pending.
    schema_editor.connection.check_constraints(["library_upload"])


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0003_form_sendings"),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="discarded",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.TextField()),
                ("arguments", models.JSONField(default=dict)),
                ("started", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("working", "Working"),
                            ("done", "Done"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="working",
                        max_length=8,
                    ),
                ),
                ("done", models.BigIntegerField(default=0)),
                ("total", models.BigIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("bookmark", models.JSONField(default=dict)),
                ("turn", models.UUIDField(null=True)),
                ("beats", models.BigIntegerField(default=0)),
                ("setbacks", models.IntegerField(default=0)),
                (
                    "account",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="upload",
            name="job",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="library.job"
            ),
        ),
        migrations.CreateModel(
            name="UploadBatch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("books", models.JSONField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="library.upload"
                    ),
                ),
            ],
        ),
        migrations.RunPython(delete_uploads, migrations.RunPython.noop),
        migrations.RemoveField(model_name="upload", name="rows"),
        migrations.RemoveField(model_name="upload", name="rows_done"),
    ]
