from typing import Any

from django.db import migrations, models

from library.migrations._version_11.my_tags import rename_my_tags


def convert(apps: Any, schema_editor: Any) -> None:
    rename_my_tags(apps)
    # An import's report counted the private notes that it left out.
    for model, column in (("Upload", "findings"), ("Job", "checkpoint")):
        for row in apps.get_model("library", model).objects.filter(**{f"{column}__has_key": "report"}):
            getattr(row, column)["report"].pop("private_notes", None)
            row.save(update_fields=[column])
    # A file that has been previewed, or is half imported, ends as its preview said.
    for upload in apps.get_model("library", "Upload").objects.all():
        if upload.findings.get("format", "").startswith(("Goodreads", "StoryGraph")):
            upload.options["shelves"] = "shared"
            upload.save(update_fields=["options"])


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0013_sources"),
    ]

    operations = [
        migrations.AddField(
            model_name="change",
            name="private_to",
            field=models.CharField(blank=True, max_length=24),
        ),
        migrations.AddField(
            model_name="reading",
            name="private_note",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="reading",
            name="tags",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(model_name="import", name="groups", field=models.JSONField(default=dict)),
        migrations.AddField(model_name="import", name="sorted_tags", field=models.JSONField(default=dict)),
        migrations.AddField(model_name="import", name="has_private_shelves", field=models.BooleanField(default=False)),
        migrations.AlterField(
            model_name="link",
            name="kind",
            field=models.CharField(
                choices=[
                    ("alias", "Alias"),
                    ("parent", "Parent"),
                    ("shelf", "Shelf"),
                    ("distinct", "Distinct"),
                    ("rule", "Rule"),
                    ("blocked", "Blocked"),
                    ("rejected", "Rejected"),
                    ("group", "Group"),
                    ("grouped", "Grouped"),
                    ("merged", "Merged"),
                    ("apart", "Apart"),
                ],
                max_length=8,
            ),
        ),
        migrations.RunPython(convert, migrations.RunPython.noop),
    ]
