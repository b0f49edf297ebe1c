"""Imports that are checked against their previews."""

from dataclasses import replace
from itertools import repeat

from library.importing.files.records import Options
from library.importing.importer import import_books
from library.importing.preview import preview_batches
from library.importing.report import Report
from library.importing.sources import open_as_before
from library.journal.readers import reader_in_force


def records_of(book_file):
    return book_file.read(repeat(True))


def preview(book_file, account=None):
    report = Report()
    for _ in preview_batches(account, book_file, report):
        pass
    return report


def previewed_and_imported(path, content, account=None, kind="", **options):
    """Imports the content. Giving it a `kind` of its own makes it another source's."""
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    book_file = open_as_before(path, reader_in_force(account), Options(**options))
    book_file = replace(book_file, kind=kind or book_file.kind)
    promised = preview(book_file, account)
    report = import_books(account, book_file, path.name)
    assert replace(report, change=None, import_id=None) == promised
    return report


def said(report):
    return {detail.text: detail.examples for detail in report.details()}
