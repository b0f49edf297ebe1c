import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0016_stored_proposals"),
    ]

    operations = [
        migrations.CreateModel(
            name="CalibreBook",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255, unique=True)),
                ("number", models.BigIntegerField()),
                ("sent", models.JSONField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="CalibreLibrary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.TextField(blank=True)),
                ("name", models.TextField(blank=True)),
                ("is_sending", models.BooleanField(default=False)),
                ("columns", models.JSONField(default=dict)),
                ("chosen_columns", models.JSONField(default=dict)),
                ("conflicts", models.JSONField(default=list)),
                ("lease", models.UUIDField(null=True)),
                ("tried", models.DateTimeField(null=True)),
                ("reached", models.DateTimeField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("is_another", models.BooleanField(default=False)),
                ("outcome", models.TextField(blank=True)),
                ("newest_change", models.DateTimeField(null=True)),
                ("followed", models.TextField(blank=True)),
                ("settled", models.TextField(blank=True)),
                (
                    "source",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="library.source"
                    ),
                ),
            ],
        ),
    ]
