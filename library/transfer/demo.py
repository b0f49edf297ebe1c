"""The demo: about 100 well-known books with model-labelled tags, to try Booktags on."""

from pathlib import Path

from library import sql
from library.formats.recognition import open_file
from library.journal.writing import Outcome
from library.models import Account, SourceId
from library.operations.books import delete_books
from library.transfer.importing.importer import import_books
from library.transfer.importing.report import Report

FILE = Path(__file__).with_name("demo.jsonl")
MOST_BOOKS = 120
SOURCE_IDS = [f"{SourceId.DEMO}:{number}" for number in range(1, MOST_BOOKS + 1)]


def load_demo(account: Account | None) -> Report:
    return import_books(account, open_file(FILE), "the demo")


def demo_books() -> list[int]:
    names, parameters = sql.subquery(SOURCE_IDS)
    return [book for (book,) in sql.rows(f"SELECT book_id FROM library_sourceid WHERE name IN ({names})", parameters)]


def remove_demo(account: Account | None) -> Outcome[None]:
    return delete_books(account, demo_books())
