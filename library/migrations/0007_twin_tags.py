from typing import Any

from django.db import migrations

from library.transfer.upgrading.twins.upgrade import merge_twins


def merge(apps: Any, schema_editor: Any) -> None:
    merge_twins(apps)


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0006_invitations"),
    ]

    operations = [
        migrations.RunPython(merge, migrations.RunPython.noop),
    ]
