import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0002_word_search"),
    ]

    operations = [
        migrations.AddField(
            model_name="change",
            name="form_content",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="change",
            name="form_page",
            field=models.CharField(blank=True, db_index=True, max_length=64),
        ),
        migrations.AlterField(
            model_name="change",
            name="undoes",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="library.change"
            ),
        ),
    ]
