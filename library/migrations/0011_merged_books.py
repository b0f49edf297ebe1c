from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0010_look_ups"),
    ]

    operations = [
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
                    ("merged", "Merged"),
                    ("apart", "Apart"),
                ],
                max_length=8,
            ),
        ),
    ]
