"""Imports into a catalogue that had two sources under release 0.2.0.

That imported goodreads.csv without Ubik and with 4.1 for Dune, then as it is. Emma was deleted, and sheet.csv imported.
"""

from pathlib import Path

import pytest

from library.backups import backup
from tests.support.catalogue import all_books, import_file

FILES = Path(__file__).with_name("two_sources")


@pytest.fixture(autouse=True)
def restored(catalogue):
    backup.restore(FILES / "backup.gz", overwrite=False)


@pytest.mark.parametrize("name", ["goodreads.csv", "sheet.csv"])
def test_a_deleted_book_stays_out_of_both(name):
    report = import_file(FILES / name)
    assert (report.deleted, report.change) == (1, None)


def test_a_cell_that_had_fallen_behind_follows_its_source_again(tmp_path):
    import_file(FILES / "goodreads.csv")
    import_file(tmp_path / "newer.csv", (FILES / "goodreads.csv").read_text().replace("4.2", "4.3"))
    assert all_books()[0]["extra"] == {"Average Rating": "4.3"}
