"""Brings name keys up to date, now that they ignore the shape of quotes and dashes, and invisible marks."""

from typing import Any

from django.db import migrations

from library.models.books import name_key


def derive_name_keys(apps: Any, schema_editor: Any) -> None:
    books = apps.get_model("library", "Book").objects
    stale = [
        (key, book)
        for book, title, authors, stored in books.values_list("id", "title", "authors", "name_key").iterator()
        if (key := name_key(title, authors)) != stored
    ]
    with schema_editor.connection.cursor() as cursor:
        cursor.executemany("UPDATE library_book SET name_key = %s WHERE id = %s", stale)


class Migration(migrations.Migration):
    dependencies = [("library", "0007_twin_tags")]

    operations = [migrations.RunPython(derive_name_keys, migrations.RunPython.noop)]
