from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0010_look_ups"),
    ]

    operations = [
        migrations.AddField(
            model_name="account",
            name="layout",
            field=models.CharField(
                choices=[("list", "List"), ("grid", "Grid"), ("table", "Table")],
                default="list",
                editable=False,
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="catalogue",
            name="name",
            field=models.CharField(blank=True, max_length=60),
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
                    ("merged", "Merged"),
                    ("apart", "Apart"),
                ],
                max_length=8,
            ),
        ),
    ]
