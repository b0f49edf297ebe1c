"""Imports into catalogues from releases that kept "Herbert, Frank" and Frank Herbert apart.

Release 1 imported namesakes/spellings.csv. Release 2 imported that and then copies.csv.
"""

import json
from pathlib import Path

import pytest

from library.backups import backup
from tests.support.catalogue import all_books, import_file

pytestmark = pytest.mark.usefixtures("catalogue")
FILES = Path(__file__).with_name("namesakes")


@pytest.mark.parametrize(
    ("saved", "imported"),
    [
        ("release_1.backup.gz", "spellings.csv"),
        ("release_1.backup.gz", "release_1.jsonl"),
        ("release_2.backup.gz", "spellings.csv"),
        ("release_2.backup.gz", "copies.csv"),
        ("release_2.backup.gz", "release_2.jsonl"),
        ("../second_release/backup.gz", "../second_release/export.csv"),
    ],
)
def test_importing_a_file_again_adds_and_changes_nothing(saved, imported):
    backup.restore(FILES / saved, overwrite=False)
    before = all_books()
    report = import_file(FILES / imported)
    assert (report.new, report.updated, all_books()) == (0, 0, before)


@pytest.mark.parametrize("name", ["release_1.jsonl", "release_2.jsonl"])
def test_an_export_keeps_its_books_apart(name):
    import_file(FILES / name)
    exported = map(json.loads, (FILES / name).read_text().splitlines())
    assert [(book["authors"], book["tags"]) for book in all_books()] == [(b["authors"], b["tags"]) for b in exported]
