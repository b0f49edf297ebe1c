from typing import Any

from django.db import migrations, models

# Release 0.2.0 stored the path of each job's function.
KINDS = {
    "library.jobs.upload_job.read_upload": "read-upload",
    "library.jobs.looking_up.look_up": "look-up",
    "library.jobs.model_fetching.fetch_model": "fetch-model",
    "library.jobs.book_reading.read_books": "embed-books",
}


def convert_jobs(apps: Any, schema_editor: Any) -> None:
    """Names each job's kind, and frees the unfinished ones for any worker."""
    jobs = apps.get_model("library", "Job").objects
    for path, name in KINDS.items():
        jobs.filter(kind=path).update(kind=name)
    jobs.update(lease=None)


def delete_leftovers(apps: Any, schema_editor: Any) -> None:
    """Removes what Django keeps about django-tasks-db, which was 0.2.0's queue, and about the model's old name."""
    schema_editor.execute("DELETE FROM django_migrations WHERE app = 'django_tasks_database'")
    apps.get_model("contenttypes", "ContentType").objects.filter(app_label="django_tasks_database").delete()
    permissions = apps.get_model("auth", "Permission").objects
    permissions.filter(content_type__app_label="library", codename__endswith="_meaning").delete()


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0011_layouts_name_and_merged_books"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]

    operations = [
        migrations.RenameModel(old_name="Meaning", new_name="Embedding"),
        migrations.RenameField(model_name="job", old_name="bookmark", new_name="checkpoint"),
        migrations.RenameField(model_name="job", old_name="turn", new_name="lease"),
        migrations.RenameField(model_name="job", old_name="beats", new_name="heartbeats"),
        migrations.RenameField(model_name="job", old_name="setbacks", new_name="retries"),
        migrations.AddField(model_name="job", name="worker", field=models.TextField(blank=True)),
        migrations.RunSQL("DROP TABLE IF EXISTS django_tasks_database_dbtaskresult", migrations.RunSQL.noop),
        # Rows change last, since PostgreSQL alters no table while it has checks pending.
        migrations.RunPython(convert_jobs, migrations.RunPython.noop),
        migrations.RunPython(delete_leftovers, migrations.RunPython.noop),
    ]
