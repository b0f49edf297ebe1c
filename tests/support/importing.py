"""Imports that are checked against their previews."""

from dataclasses import replace

from library.importing.formats.recognition import open_file
from library.importing.importer import import_books
from library.importing.preview import preview_batches
from library.importing.report import Report


def preview(book_file, account=None):
    report = Report()
    for _ in preview_batches(account, book_file, report):
        pass
    return report


def previewed_and_imported(path, content, account=None):
    path.write_text(content)
    promised = preview(open_file(path), account)
    report = import_books(account, open_file(path), path.name)
    assert replace(report, change=None) == promised
    return report


def said(report):
    return {detail.text: detail.examples for detail in report.details()}
