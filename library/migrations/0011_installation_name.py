from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("library", "0010_look_ups")]

    operations = [
        migrations.AddField(
            model_name="catalogue",
            name="name",
            field=models.CharField(blank=True, max_length=60),
        ),
    ]
