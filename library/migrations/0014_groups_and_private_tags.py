from django.db import migrations, models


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
    ]
