"""A Calibre library's folder: its series, custom columns and covers."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from PIL import Image

from library.errors import InvalidInput
from library.fields.images import as_cover
from library.importing.formats.recognition import open_file
from library.importing.nesting import nest_new_tags
from library.journal.writes import write
from library.models import Book, Cover
from library.operations.books import edit_book
from library.operations.tags import ORGANISING
from tests.support.catalogue import all_books, import_file, titles
from tests.support.importing import preview, records_of

LIBRARY = """
CREATE TABLE books (id, title, pubdate, timestamp, uuid, series_index, path);
CREATE TABLE authors (id, name); CREATE TABLE books_authors_link (id, book, author);
CREATE TABLE tags (id, name); CREATE TABLE books_tags_link (id, book, tag);
CREATE TABLE ratings (id, rating); CREATE TABLE books_ratings_link (id, book, rating);
CREATE TABLE series (id, name); CREATE TABLE books_series_link (id, book, series);
CREATE TABLE publishers (id, name); CREATE TABLE books_publishers_link (id, book, publisher);
CREATE TABLE languages (id, lang_code); CREATE TABLE books_languages_link (id, book, lang_code);
CREATE TABLE comments (book, text); CREATE TABLE identifiers (book, type, val);
CREATE TABLE custom_columns (id, label, name, datatype, is_multiple, display);
CREATE TABLE custom_column_1 (id, value); CREATE TABLE books_custom_column_1_link (id, book, value, extra);
CREATE TABLE custom_column_2 (id, book, value); CREATE TABLE custom_column_3 (id, book, value);
CREATE TABLE custom_column_4 (id, book, value);
INSERT INTO books VALUES (1, 'Mort', '', '', 'u1', 4.0, 'T/Mort'), (2, 'Damaged', '', '', 'u2', 1.0, 'T/Damaged'),
  (3, 'Above', '', '', 'u3', 1.0, '../outside'), (4, 'Linked', '', '', 'u4', 1.0, 'link'),
  (5, 'Bare', '', '', 'u5', 1.0, 'T/Bare');
INSERT INTO series VALUES (1, 'Discworld'); INSERT INTO books_series_link VALUES (1, 1, 1);
INSERT INTO publishers VALUES (1, 'Corgi'); INSERT INTO books_publishers_link VALUES (1, 1, 1);
INSERT INTO languages VALUES (7, 'eng'); INSERT INTO books_languages_link VALUES (1, 1, 7);
INSERT INTO identifiers VALUES (1, 'goodreads', '386372');
INSERT INTO custom_columns (id, label, name, datatype)
  VALUES (1, 'arc', 'Arc', 'series'), (2, 'signed', 'Signed', 'bool'),
  (3, 'done', 'Date read', 'datetime'), (4, 'private_notes', 'Thoughts', 'comments'), (5, 'sum', 'Sum', 'composite');
INSERT INTO custom_column_1 VALUES (3, 'Death'); INSERT INTO books_custom_column_1_link VALUES (1, 1, 3, 10.0);
INSERT INTO custom_column_2 VALUES (1, 1, 1); INSERT INTO custom_column_3 VALUES (1, 1, '2024-03-09 12:00:00+00:00');
INSERT INTO custom_column_4 VALUES (1, 1, 'hush')"""


@pytest.fixture
def folder(catalogue, tmp_path):
    for name in ("library/T/Mort", "library/T/Damaged", "outside"):
        (tmp_path / name).mkdir(parents=True)
        Image.new("RGB", (60, 90), "red").save(tmp_path / name / "cover.jpg")
    (tmp_path / "library/T/Damaged/cover.jpg").write_text("no picture")
    (tmp_path / "library/link").symlink_to(tmp_path / "outside")
    sqlite3.connect(tmp_path / "library/metadata.db").executescript(LIBRARY).close()
    return tmp_path / "library"


@pytest.fixture
def decoded(monkeypatch):
    """Notes, for each picture that is opened, whether a transaction was open."""
    calls = []

    def watched(file):
        calls.append(connection.in_atomic_block)
        return as_cover(file)

    monkeypatch.setattr("library.importing.importer.as_cover", watched)
    return calls


def covered():
    return list(Book.objects.exclude(cover="").values_list("title", flat=True))


def test_series_and_custom_columns_are_read(folder):
    import_file(folder)
    mort, other, *_ = all_books()
    assert mort["private_note"] == "hush"
    fields = [mort[name] for name in ("series", "series_number", "publisher", "language", "read")]
    assert fields == ["Discworld", 4, "Corgi", "English", ["2024-03-09"]]
    extra = {"Arc": "Death #10", "Signed": "Yes", "Date read": "2024-03-09", "identifiers": "goodreads:386372"}
    assert (mort["extra"], other["extra"], other["series_number"]) == (extra, {}, None)


@pytest.mark.parametrize("name", ["", "metadata.db"])
def test_covers_come_only_from_inside_the_folder_and_a_bad_one_is_a_rows_problem(folder, decoded, name):
    report = import_file(folder / name)
    assert (report.new, [row for row, _ in report.problems]) == (5, [2, 3, 4])
    assert (covered(), Cover.objects.count(), decoded) == (["Mort"], 1, [False, False])


def test_an_upload_brings_no_covers_and_the_folder_then_fills_them_once(folder, decoded):
    import_file(shutil.copy(folder / "metadata.db", folder / "upload"))
    assert preview(open_file(folder)).updated
    assert (covered(), decoded) == ([], [])
    assert (import_file(folder).updated, covered()) == (1, ["Mort"])
    assert (import_file(folder).change, len(decoded)) == (None, 3)  # Only the damaged one is tried again.
    edit_book(None, 1, {"cover": ""})
    assert (import_file(folder).change, covered()) == (None, [])


def test_a_database_in_wal_mode_is_read_where_no_log_can_be_made(folder):
    sqlite3.connect(folder / "metadata.db").executescript("PRAGMA journal_mode=WAL").close()
    # SQLite follows no link, so this stops it as a read-only mount would, even for root.
    (folder / "metadata.db-wal").symlink_to(folder / "nowhere")
    import_file(folder)
    assert Book.objects.count() == 5


def test_a_log_that_cannot_be_read_is_never_left_out(folder):
    sqlite3.connect(folder / "metadata.db").executescript("PRAGMA journal_mode=WAL").close()
    (folder / "metadata.db-wal").mkdir()
    with pytest.raises(InvalidInput, match="cannot be read"):
        import_file(folder)


def test_another_folder_is_refused(folder):
    with pytest.raises(InvalidInput, match="not a Calibre library"):
        import_file(folder / "T")


def test_the_database_gives_no_placeholders_and_takes_only_comments_for_html(folder):
    sqlite3.connect(folder / "metadata.db").executescript("""
        UPDATE books SET title = 'The <b> Tag', timestamp = '0101-01-01 00:00:00+00:00' WHERE id = 1;
        INSERT INTO comments VALUES (1, '<p>Faber &amp; Faber</p>');
        INSERT INTO authors VALUES (1, 'Inconnu(e)'); INSERT INTO books_authors_link VALUES (1, 1, 1);
        UPDATE custom_column_1 SET value = '<p>';
        UPDATE custom_column_3 SET value = '0100-12-31 16:00:00-08:00'""").close()
    import_file(folder)
    mort = all_books()[0]
    fields = [mort[name] for name in ("title", "authors", "description", "read")]
    assert fields == ["The <b> Tag", [], "Faber & Faber", []]
    assert "0101" not in str(mort["added"])
    assert mort["extra"] == {"Arc": "<p> #10", "Signed": "Yes", "identifiers": "goodreads:386372"}


@pytest.mark.parametrize(
    ("unknown", "no_date"),
    [
        ("Unbekannt", "0101-01-01T00:00:00+00:00"),
        ("Inconnu(e)", "0100-12-31T16:00:00-08:00"),
        ("未知", "1/1/101"),
        ("НЕИЗВЕСТНЫЙ", "01.01.0101 00:00"),
        ("Unknown", "01 Jan 0101"),
    ],
)
def test_the_catalogue_gives_no_placeholders_and_no_html(catalogue, tmp_path, unknown, no_date):
    report = import_file(
        tmp_path / "books.csv",
        "title,authors,author_sort,pubdate,timestamp,#read,#bought,#room,#blurb,#review,series\n"
        f"Room 101,{unknown},{unknown},{no_date},{no_date},{no_date},{no_date},101,<p>Hi</p>,<q>Good</q>,The <p> Tag\n"
        "Dune,Frank Herbert,,1965-08-01 01:00:00 +0100,,,,,,,\n",
    )
    room, dune = all_books()
    fields = [room[name] for name in ("title", "authors", "year", "read", "review", "series")]
    assert (fields, dune["year"], report.problems) == (["Room 101", [], None, [], "Good", "The <p> Tag"], 1965, [])
    assert (room["extra"], titles("group:Room tag:101")) == ({"#blurb": "Hi", "#review": "Good"}, ["Room 101"])
    assert "0101" not in str(room["added"])


def test_a_custom_column_can_be_sent_elsewhere(folder):
    columns = {column.header: column for column in open_file(folder).columns}
    assert (columns["Signed"].filled, columns["Signed"].destination) == (1, "extra")
    import_file(folder, columns={"Arc": "tags", "publisher": ""})
    mort = all_books()[0]
    assert (mort["tags"], mort["publisher"], mort["series"]) == (["Death #10", "read"], "", "Discworld")


def add_column(folder, name, kind, values, *, is_multiple=0, display="{}"):
    """Adds a custom column, with values for the first book."""
    with closing(sqlite3.connect(folder / "metadata.db")) as database, database:
        [(number,)] = database.execute("SELECT max(id) + 1 FROM custom_columns")
        row = (number, name.lower(), name, kind, is_multiple, display)
        database.execute("INSERT INTO custom_columns VALUES (?, ?, ?, ?, ?, ?)", row)
        database.execute(f"CREATE TABLE custom_column_{number} (id, value, book DEFAULT 1)")
        database.executemany(f"INSERT INTO custom_column_{number} (id, value) VALUES (?, ?)", enumerate(values))
        if kind in ("text", "enumeration"):
            links = f"SELECT id, book, id AS value FROM custom_column_{number}"
            database.execute(f"CREATE TABLE books_custom_column_{number}_link AS {links}")


def test_custom_columns_to_browse_by_are_groups_and_each_stays_a_column(folder):
    add_column(folder, "Place", "text", ["London", "Ankh; Morpork"], is_multiple=1)
    add_column(folder, "Genre", "enumeration", ["Mind, Body"])
    add_column(folder, "Status", "enumeration", ["Reading"])
    add_column(folder, "Room", "text", ["Attic"])
    add_column(folder, "Translators", "text", ["Ann Lee"], is_multiple=1, display='{"is_names": true}')
    add_column(folder, "Borrowed by", "text", ["Bo"], is_multiple=1)
    add_column(folder, "Subtitle", "text", ["A Novel"])
    add_column(folder, "Cover type", "enumeration", ["Cloth"])
    sent = {column.header: column.destination for column in open_file(folder).columns}
    assert list(sent.values())[-8:] == [
        "group:Place",
        "group:Genre",
        "status",
        "group:Room",
        *["extra"] * 3,
        "group:Cover type",
    ]
    assert import_file(folder).groups == ["Cover type", "Genre", "Place", "Room"]
    assert set(all_books()[0]["tags"]) == {
        "London",
        "Ankh; Morpork",
        "Mind, Body",
        "currently-reading",
        "Attic",
        "Cloth",
    }


def test_the_catalogues_custom_columns_give_tags_and_the_status(catalogue, tmp_path):
    import_file(
        tmp_path / "books.csv",
        'title,authors,uuid,#genre,#read,#signed\nEmma,"Ann Lee, Bo Ek",u1,"Romance, Satire",True,True\n'
        "Dune,,u2,,False,",
    )
    emma, dune = all_books()
    assert (set(emma["tags"]), emma["extra"], dune["tags"]) == ({"Romance", "Satire", "read"}, {"#signed": "True"}, [])
    assert emma["authors"] == ["Ann Lee", "Bo Ek"]


def test_a_read_column_of_dates_gives_the_day_read(catalogue, tmp_path):
    import_file(tmp_path / "books.csv", "title,authors,uuid,#read\nEmma,,u1,2024-01-01T00:10:00+01:00")
    assert all_books()[0]["read"] == ["2024-01-01"]


@pytest.mark.parametrize(
    ("zone", "stored", "year", "added", "read"),
    [
        ("Europe/Berlin", "2019-12-31 23:10:07.5", 2020, "2020-01-01", "2020-01-01"),
        ("America/Chicago", "2020-01-01 03:10:07", 2019, "2019-12-31", "2019-12-31"),
        ("America/Chicago", "2020-01-01 00:00:00", 2020, "2019-12-31", "2019-12-31"),
        ("UTC", "2019-12-31 18:30:00", 2020, "2019-12-31", "2020-01-01"),  # midnight in India
        ("UTC", "2019-12-31 12:00:00", 2019, "2019-12-31", "2019-12-31"),
    ],
)
def test_times_in_utc_give_the_local_day(folder, settings, zone, stored, year, added, read):
    settings.TIME_ZONE = zone
    sqlite3.connect(folder / "metadata.db").executescript(f"""
        UPDATE books SET pubdate = '{stored}+00:00', timestamp = '{stored}+00:00';
        UPDATE custom_column_3 SET value = '{stored}+00:00'""").close()
    import_file(folder)
    assert [all_books()[0][name] for name in ("year", "added", "read")] == [year, added, [read]]


def add_dotted_tags(folder, hierarchical):
    add_column(folder, "Genre", "text", ["Humour.Satire"], is_multiple=1)
    sqlite3.connect(folder / "metadata.db").executescript(f"""
        CREATE TABLE preferences (id, key, val);
        INSERT INTO preferences VALUES (1, 'categories_using_hierarchy', '{hierarchical}');
        INSERT INTO tags VALUES (1, 'Fiction.Fantasy.Comic'), (2, 'St. Louis'), (3, 'Web 2.0'), (4, '.NET'),
            (5, 'Fiction.General'), (6, 'History.General');
        INSERT INTO books_tags_link SELECT id, iif(id = 6, 2, 1), id FROM tags""").close()


FICTION = {"Comic": ["Fiction", "Fantasy", "Comic"], "Fiction.General": ["Fiction", "Fiction.General"]}


@pytest.mark.parametrize(
    ("hierarchical", "paths", "whole"),
    [
        ('["tags"]', FICTION, {"Humour.Satire"}),
        ('["tags", "#genre"]', FICTION | {"Satire": ["Humour", "Satire"]}, set()),
        ("[]", {}, {"Fiction.Fantasy.Comic", "Fiction.General", "Humour.Satire"}),
        ("damaged", {}, {"Fiction.Fantasy.Comic", "Fiction.General", "Humour.Satire"}),
    ],
)
def test_dots_mean_nesting_only_where_the_preference_says_so(folder, hierarchical, paths, whole):
    add_dotted_tags(folder, hierarchical)
    mort = next(records_of(open_file(folder)))
    assert (mort.tag_paths, set(mort.tags)) == (paths, {"St. Louis", "Web 2.0", ".NET", *paths, *whole})


def test_a_path_nests_only_tags_that_are_new(catalogue, tmp_path):
    import_file(tmp_path / "books.csv", "Title,Tags\nSPQR,History")

    def plan(draft):
        draft.summary = "Nested"
        needed = nest_new_tags(draft, draft.resolve_tags(["War"]), {"War": ["Europe", "Spain", "History", "War"]})
        return needed, draft.vocabulary.parents

    needed, parents = write(None, plan, kind=ORGANISING).result
    assert (needed, parents) == (["war", "spain"], {"spain": {"europe"}, "war": {"history"}})


def test_a_search_for_a_broad_tag_finds_the_books_of_its_dotted_tags(folder):
    add_dotted_tags(folder, '["tags", "#genre"]')
    import_file(folder)
    found = {tag: titles(f"tag:{tag}") for tag in ("Fiction", "Fantasy", "Humour", "History")}
    assert found == {"Fiction": ["Mort"], "Fantasy": ["Mort"], "Humour": ["Mort"], "History": ["Damaged"]}
    assert "Fiction" not in all_books()[0]["tags"]
    assert import_file(folder).change is None
