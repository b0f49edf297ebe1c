"""Adds fields to a copy of the code, as docs/architecture.md says to, and upgrades a catalogue to it."""

import shutil
import sys
from pathlib import Path

from tests.support.installation import ROOT

ROWS = """
    Field("binder", Kind.LINE, "Binder", rules.line("binder", longest=50), search="binder:zaehnsdorf",
          sorts=("Binder, A to Z", "Binder, Z to A")),
    Field("plates", Kind.INTEGER, "Plates", rules.between("number of plates", 0, 99_999), headers="plates, pictures",
          search="plates:..30", sorts=("Plates, fewest first", "Plates, most first")),
    Field("owners", Kind.LIST, "Owners", rules.lines("owners", "owner", longest=50), search="owner:pepys"),
"""
COLUMNS = """
    binder = models.TextField(blank=True)
    plates = models.IntegerField(null=True, blank=True)
    owners = models.JSONField(default=list, blank=True)
"""


def insert_after(path, place, addition):
    before, found, after = path.read_text().partition(place)
    assert found
    path.write_text(before + found + addition + after)


def add_fields(code):
    table = code / "library/fields/__init__.py"
    insert_after(table, "rules.columns, needs_sign_in=True),", ROWS)
    insert_after(code / "library/models/books.py", "    notes = models.TextField(blank=True)", COLUMNS)


def test_a_row_a_column_and_a_migration_make_a_field(install, tmp_path):
    old, new = install("old"), install("new")
    old.add_books(
        [
            {"title": "Dune", "source_id": "a:2", "notes": "word " * 20_000 + "signed copy"},
            {"title": "Gone", "source_id": "a:1"},
        ]
    )
    old.run("shell", "-c", "from library.operations.books import delete_books; delete_books(None, [2])")
    old.run("backup", tmp_path / "old.backup")

    code = tmp_path / "code"
    for folder in ("booktags", "library", "templates"):
        shutil.copytree(ROOT / folder, code / folder)
    add_fields(code)
    new.program = [sys.executable, shutil.copy(ROOT / "manage.py", code)]
    new.run("makemigrations", "--noinput")

    as_it_was, old.program = old.program, new.program
    old.environment["FOLDER"] = str(tmp_path)
    old.run("shell", "-c", f"import runpy; runpy.run_path({str(Path(__file__).with_name('with_new_fields.py'))!r})")

    # A field stops being searched.
    table = code / "library/fields/__init__.py"
    table.write_text(table.read_text().replace('search="notes:signed",', ""))
    new.run("makemigrations", "--noinput")
    assert [book["title"] for book in old.books("binder:cockerell")] == ["Ulysses"]

    new.program = as_it_was
    assert "newer Booktags" in new.attempt("restore", tmp_path / "new.backup").stderr
