from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0015_llm_answers"),
    ]

    operations = [
        migrations.CreateModel(
            name="ScoredTag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tag", models.TextField(unique=True)),
                ("spelling", models.TextField()),
                ("inputs", models.TextField()),
                ("books", models.BinaryField()),
                ("scores", models.BinaryField()),
                ("candidates", models.JSONField(default=list)),
            ],
        ),
    ]
