"""There is no 0007 or 0008. A database of release 0.2.0 lists them as applied, which Django ignores."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0006_invitations"),
    ]

    operations = [
        migrations.CreateModel(
            name="Meaning",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("book", models.BigIntegerField(unique=True)),
                ("revision", models.BigIntegerField()),
                ("model", models.CharField(max_length=16)),
                ("digest", models.CharField(max_length=16)),
                ("vector", models.BinaryField()),
            ],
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
                ],
                max_length=8,
            ),
        ),
    ]
