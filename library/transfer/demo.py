"""The demo: about 100 well-known books with model-labelled tags, to try Booktags on."""

from pathlib import Path

from library.formats.recognition import open_file
from library.journal.writing import Outcome
from library.models import Account, SourceId
from library.operations.books import delete_books
from library.transfer.importing.importer import import_books
from library.transfer.importing.report import Report

FILE = Path(__file__).with_name("demo.jsonl")
MOST_BOOKS = 120


def load_demo(account: Account | None) -> Report:
    return import_books(account, open_file(FILE), "the demo")


def demo_books() -> list[int]:
    names = [f"{SourceId.DEMO}:{number}" for number in range(1, MOST_BOOKS + 1)]
    return list(SourceId.objects.filter(name__in=names).values_list("book_id", flat=True))


def remove_demo(account: Account | None) -> Outcome[None]:
    return delete_books(account, demo_books())
