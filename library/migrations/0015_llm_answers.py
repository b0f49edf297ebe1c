import functools
import secrets

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0014_groups_and_private_tags"),
    ]

    operations = [
        migrations.CreateModel(
            name="LlmAnswer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("stamp", models.CharField(default=functools.partial(secrets.token_hex, 12), max_length=24)),
                ("model", models.TextField(blank=True)),
                ("revision", models.BigIntegerField()),
                ("asked", models.JSONField()),
                ("is_for_one_tag", models.BooleanField(default=False)),
                ("books", models.JSONField()),
            ],
        ),
        migrations.AlterField(
            model_name="change",
            name="kind",
            field=models.CharField(
                choices=[
                    ("edit", "Edit"),
                    ("import", "Import"),
                    ("organising", "Organising"),
                    ("look-up", "Look Up"),
                    ("guess", "Guess"),
                    ("undo", "Undo"),
                ],
                max_length=16,
            ),
        ),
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
                    ("meaning", "Meaning"),
                    ("merged", "Merged"),
                    ("apart", "Apart"),
                ],
                max_length=8,
            ),
        ),
    ]
