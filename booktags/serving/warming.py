"""Work that a worker's first visitor would otherwise wait for."""

from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError, close_old_connections
from django.template.loader import get_template
from django.urls import reverse

from booktags.serving import threads
from library.errors import BooktagsError
from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.models.books import ORDERS
from library.proposals.topics import starters
from library.query.parser import parse
from library.search import columns, field_facets
from library.web import page_cache


def load_code() -> None:
    """Loads the views, the templates and the grammar. Gunicorn then forks, so its workers share them."""
    reverse("browse")
    for path in settings.TEMPLATES_DIR.rglob("*.html"):
        get_template(path.relative_to(settings.TEMPLATES_DIR).as_posix())
    page_cache.release()
    parse("word")
    starters()


def start_loading_copies() -> None:
    """Loads this process's copies of the orders and the common values, while it takes requests."""

    def load() -> None:
        with suppress(BooktagsError, DatabaseError):  # The first page will meet the same fault, and explain it.
            read(_copies)
        close_old_connections()

    threads.READING.submit(load)


def _copies(snapshot: Snapshot) -> None:
    columns.order(snapshot, "title")
    field_facets.pairs_of_each(snapshot)
    for name in ORDERS:
        columns.order(snapshot, name)
    for name in ("series_number", "added", "year"):
        columns.numbers(snapshot, name)
