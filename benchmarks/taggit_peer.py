"""The same work through django-taggit on SQLite, in a process of its own since it is another Django project."""

from functools import partial
from pathlib import Path
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection, models, transaction

from benchmarks import timing
from benchmarks.dataset import Answer
from library.query.tree import And, Not, Or, Query, Tag, Words

IMPORT_SAMPLE = 1000


def measure(sql_peer: Path, shapes: dict[str, Query]) -> tuple[float, dict[str, tuple[Answer, float]]]:
    """Milliseconds to import one book, and each shape's answer and milliseconds."""
    options = {"init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-2000000; PRAGMA temp_store=MEMORY"}
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": sql_peer.with_name("taggit.db"), "OPTIONS": options}
    settings.configure(
        DATABASES={"default": database}, INSTALLED_APPS=["django.contrib.contenttypes", "taggit", "benchmarks"]
    )
    django.setup()
    call_command("migrate", verbosity=0)
    book = _book_model()
    connection.cursor().execute("ATTACH %s AS peer", [str(sql_peer)])
    import_time = _time_import(book)
    _load(book)
    works = {name: partial(_answer, book, query) for name, query in shapes.items()}
    return import_time, {name: (work(), timing.median(work)) for name, work in works.items()}


def _book_model() -> Any:
    from taggit.managers import TaggableManager

    fields = {
        "id": models.AutoField(primary_key=True),
        "title": models.TextField(),
        "title_key": models.BinaryField(db_index=True),
        "words": models.TextField(),
        "tags": TaggableManager(),
    }
    book = type("Book", (models.Model,), {"__module__": __name__, **fields})
    with connection.schema_editor() as editor:
        editor.create_model(book)
    return book


def _time_import(book: Any) -> float:
    """A sample in one transaction, which flatters taggit: its tables are still small, and nothing is committed."""
    cursor = connection.cursor()
    cursor.execute(
        """SELECT title, (SELECT group_concat(name, char(10)) FROM peer.tagging JOIN peer.tag ON tag.id = tag
                          WHERE tagging.book = book.id) FROM peer.book LIMIT %s""",
        [IMPORT_SAMPLE],
    )
    rows = cursor.fetchall()

    def add_all() -> None:
        for title, names in rows:
            book.objects.create(title=title).tags.add(*(names or "").splitlines())

    with transaction.atomic():
        milliseconds = timing.once(add_all)
        transaction.set_rollback(True)
    return milliseconds / len(rows)


def _load(book: Any) -> None:
    from django.contrib.contenttypes.models import ContentType

    ContentType.objects.clear_cache()
    content_type = ContentType.objects.get_for_model(book).pk
    connection.connection.executescript(f"""
        INSERT INTO benchmarks_book (id, title, title_key, words)
            SELECT id, title, title_key, ' ' || words || ' ' FROM peer.book;
        INSERT INTO taggit_tag (id, name, slug) SELECT id, name, id FROM peer.tag;
        INSERT INTO taggit_taggeditem (object_id, content_type_id, tag_id)
            SELECT book, {content_type}, tag FROM peer.tagging ORDER BY book;
        DETACH peer; ANALYZE""")


def _answer(book: Any, query: Query) -> Answer:
    books = _filtered(book.objects.all(), query)
    top = book.tags.most_common(extra_filters={"book__in": books})[:20]
    page = [found.id for found in books.order_by("title_key", "id")[:50]]
    return Answer(books.count(), page, [(tag.name, tag.num_times) for tag in top])


def _filtered(books: Any, query: Query) -> Any:
    match query:
        case Tag(name):
            return books.filter(tags__name__in=[name])
        case Or(parts):
            return books.filter(tags__name__in=[part.name for part in parts if isinstance(part, Tag)]).distinct()
        case Not(Tag(name)):
            return books.exclude(tags__name__in=[name])
        case Words(word):
            return books.filter(words__contains=f" {word} ")
    assert isinstance(query, And)
    for part in query.parts:
        books = _filtered(books, part)
    return books
