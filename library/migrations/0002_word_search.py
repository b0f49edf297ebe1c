"""The word index: FTS5 on SQLite, GIN on PostgreSQL.

SQLite drops a table's triggers when a migration remakes the table, so one that alters Book must create them again.
"""

from typing import Any

from django.db import migrations

ADD = (
    "INSERT INTO library_book_words (rowid, title_words, author_words) "
    "VALUES (new.id, new.title_words, new.author_words);"
)
DROP = (
    "INSERT INTO library_book_words (library_book_words, rowid, title_words, author_words) "
    "VALUES ('delete', old.id, old.title_words, old.author_words);"
)
STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE library_book_words USING fts5(title_words, author_words, "
        "content='library_book', content_rowid='id', tokenize='ascii', columnsize=0)",
        f"CREATE TRIGGER book_words_insert AFTER INSERT ON library_book BEGIN {ADD} END",
        f"CREATE TRIGGER book_words_delete AFTER DELETE ON library_book BEGIN {DROP} END",
        f"CREATE TRIGGER book_words_update AFTER UPDATE ON library_book BEGIN {DROP} {ADD} END",
    ],
    "postgresql": [
        "CREATE INDEX book_title_words ON library_book USING gin (string_to_array(title_words, ' '))",
        "CREATE INDEX book_author_words ON library_book USING gin (string_to_array(author_words, ' '))",
    ],
}


def create_word_index(apps: Any, schema_editor: Any) -> None:
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("library", "0001_initial")]
    operations = [migrations.RunPython(create_word_index)]
