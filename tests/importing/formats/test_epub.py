"""EPUB and OPF files, alone or in a folder or zip."""

import io
import random
import zipfile
from contextlib import suppress

import pytest

from library.errors import InvalidInput
from library.importing.files.records import Options
from library.importing.formats import epub as epub_stores
from library.importing.formats.recognition import open_file
from library.models import Book
from tests.support.catalogue import all_books, import_file
from tests.support.importing import records_of
from tests.support.pictures import picture

UUID = "dae2b8ff-e465-45d6-af4a-43a8f3710ad4"
EPUB_3 = f"""
<dc:identifier>urn:uuid:{UUID}</dc:identifier><dc:identifier>urn:isbn:9780552131063</dc:identifier>
<dc:title id="s">A novel</dc:title><meta refines="#s" property="title-type">subtitle</meta>
<dc:title id="t">Mort</dc:title><meta refines="#t" property="title-type">main</meta>
<dc:creator>Pratchett, Terry, 1948-2015</dc:creator>
<dc:creator id="k">Josh Kirby</dc:creator><meta refines="#k" property="role">ill</meta>
<dc:date>1987-11-12</dc:date><dc:language>en-GB</dc:language><dc:publisher>Corgi</dc:publisher>
<dc:description>&lt;p&gt;Death&rsquo;s apprentice.&lt;/p&gt;</dc:description><dc:rights>Reserved</dc:rights>
<dc:subject>Death -- Fiction</dc:subject><meta property="schema:numberOfPages">272</meta>
<meta id="b" property="belongs-to-collection">Best</meta><meta refines="#b" property="collection-type">set</meta>
<meta id="c" property="belongs-to-collection">Discworld</meta><meta refines="#c" property="group-position">4</meta>"""
CALIBRE = f"""
<dc:identifier opf:scheme="calibre">7</dc:identifier><dc:identifier opf:scheme="uuid">{UUID}</dc:identifier>
<dc:title>Mort</dc:title><dc:creator opf:role="aut">Terry Pratchett</dc:creator><dc:date>0101-01-01T00:00:00</dc:date>
<dc:subject>funny</dc:subject><meta name="calibre:rating" content="8.0"/>
<meta name="calibre:series" content="Death"/><meta name="calibre:series_index" content="1.0"/>
<meta name="calibre:user_metadata:#box" content='{{"name": "Box", "#value#": ["A", "B"]}}'/>"""


def opf(metadata, cover="art/front%20page.png"):
    manifest = f'<manifest><item href="{cover}" media-type="image/png" properties="cover-image"/></manifest>'
    return f'<?xml version="1.0"?><package><metadata>{metadata}</metadata>{manifest}</package>'


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def epub_files(metadata):
    return {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
        "OPS/book.opf": opf(metadata),
        "OPS/art/front page.png": picture(),
    }


def epub(title):
    return zipped(epub_files(f"<dc:title>{title}</dc:title>"))


def as_folder(path, files):
    for name, data in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def as_zip(path, files):
    path.write_bytes(zipped(files))
    return path


@pytest.fixture(params=[as_folder, as_zip])
def stored(request, tmp_path):
    return lambda files: request.param(tmp_path / "books", files)


def test_an_epub_comes_in_whole_and_only_once(catalogue, stored):
    path = stored(epub_files(EPUB_3))
    import_file(path)
    [book] = all_books()
    expected = {
        "title": "Mort: A novel",
        "authors": ["Terry Pratchett"],
        "isbn": "9780552131063",
        "year": 1987,
        "series": "Discworld",
        "series_number": 4,
        "publisher": "Corgi",
        "language": "English",
        "pages": 272,
        "description": "Death’s apprentice.",
        "subjects": ["Death -- Fiction"],
        "tags": [],
    }
    assert {name: book[name] for name in expected} == expected
    assert book["extra"].items() >= {"Illustrators": "Josh Kirby", "Rights": "Reserved", "Collections": "Best"}.items()
    assert book["source_id"].startswith(f"epub:{UUID}") and Book.objects.get().cover
    assert import_file(path).unchanged == 1


def test_calibres_files_for_a_book_are_one_book(stored):
    files = {"T/Mort.epub": zipped(epub_files(EPUB_3)), "T/metadata.opf": opf(CALIBRE), "T/cover.jpg": b"beside"}
    hidden = {".caltrash/old.epub": epub("Old"), "__MACOSX/T/._Mort.epub": b"fork"}
    [book] = records_of(open_file(stored(files | hidden)))
    assert (book.source_id, book.tags, book.picture, book.problems) == (f"calibre:{UUID}", ["funny"], b"beside", [])
    expected = {"title": "Mort", "series": "Death", "series_number": 1, "rating": 4, "year": 1987}
    assert book.values.items() >= expected.items() and book.values["extra"]["#Box"] == "A\nB"


def test_calibres_opf_gives_custom_tags_the_status_and_the_year_of_a_local_midnight(stored):
    metadata = """<dc:title>Mort</dc:title><dc:date>2019-12-31T23:00:00+00:00</dc:date>
        <meta name="calibre:user_metadata:#place" content='{"datatype": "text", "#value#": ["A", "B"]}'/>
        <meta name="calibre:user_metadata:#read" content='{"datatype": "bool", "#value#": true}'/>"""
    [own] = records_of(open_file(stored({"metadata.opf": opf(metadata)})))
    assert (own.tags, own.status, own.values["year"]) == (["A", "B"], "read", 2020)
    assert own.groups == {"A": "Place", "B": "Place"}


def test_a_damaged_book_takes_no_other_with_it(stored):
    entities = opf("<dc:title>&a;</dc:title>").replace("?>", '?><!DOCTYPE p [<!ENTITY a "b">]>')
    files = {
        "a.epub": epub("A"),
        "b.epub": epub("B")[:200],
        "c.opf": entities,
        "d.opf": "<package>",
        "e.EPUB": epub("E"),
    }
    books = list(records_of(open_file(stored(files | {"f.opf": " " * (2**23 + 1), "g.opf": opf("<a/>" * 5001)}))))
    assert [book.values.get("title") for book in books] == ["A", None, None, None, "E", None, None]
    problems = [book.problems[0] for book in books if book.problems]
    for problem, words in zip(
        problems, ["b.epub", "entities", "damaged", "limit of 8 MB", "5,000 entries"], strict=True
    ):
        assert words in problem


def test_books_made_from_one_template_stay_apart(catalogue, stored):
    shared = f"<dc:identifier>{UUID}</dc:identifier>"
    assert import_file(stored({f"{name}.opf": opf(f"{shared}<dc:title>{name}</dc:title>") for name in "AB"})).new == 2


def test_books_made_from_one_template_stay_apart_when_they_come_one_by_one(catalogue, tmp_path):
    for title in "ABA":
        import_file(
            as_zip(tmp_path / "book", epub_files(f"<dc:identifier>{UUID}</dc:identifier><dc:title>{title}</dc:title>"))
        )
    assert [book["title"] for book in all_books()] == ["A", "B"]


def test_nothing_outside_the_folder_is_read(tmp_path):
    title = "<dc:title>A</dc:title>"
    files = {"in/a.opf": opf(title, "../out/c.png"), "in/b.opf": opf(title, "link/c.png")}
    as_folder(tmp_path, files | {"out/c.png": picture(), "out/d.epub": epub("D")})
    (tmp_path / "in/link").symlink_to(tmp_path / "out")
    (tmp_path / "in/d.epub").symlink_to(tmp_path / "out/d.epub")
    book_file = open_file(tmp_path / "in")
    above, linked = records_of(book_file)
    assert above.picture is linked.picture is None and "outside the folder" in above.problems[0]
    assert book_file.warnings == ["2 links or unreadable folders were passed over."]


@pytest.mark.parametrize(("name", "cover"), [("metadata.opf", b"beside"), ("booktags-upload-1", None)])
def test_an_opf_alone_has_the_cover_beside_it_unless_it_was_uploaded(tmp_path, name, cover):
    as_folder(tmp_path, {name: opf(CALIBRE, "cover.jpg"), "cover.jpg": b"beside", "other.epub": epub("B")})
    [book] = records_of(open_file(tmp_path / name))
    assert (book.picture, book.values.get("year")) == (cover, None)


@pytest.mark.parametrize(
    ("limit", "size"), [("LARGEST_UNPACKED", 100), ("LARGEST_ZIP_INDEX", 100), ("LONGEST_NAME", 9)]
)
def test_a_zip_over_a_limit_is_refused(tmp_path, monkeypatch, limit, size):
    monkeypatch.setattr(epub_stores, limit, size)
    with pytest.raises(InvalidInput, match="limit"):
        open_file(as_zip(tmp_path / "book", epub_files(EPUB_3)))


def test_random_damage_gives_the_book_or_a_clear_error(tmp_path):
    chance, whole, found = random.Random(1), zipped(epub_files(EPUB_3)), set()
    for _ in range(300):
        content = bytearray(whole)
        content[chance.randrange(4, len(whole))] = chance.randrange(256)
        (tmp_path / "book").write_bytes(content)
        with suppress(InvalidInput):
            found |= {book.values.get("title") for book in records_of(open_file(tmp_path / "book"))}
    assert found - {None} == {"Mort: A novel"}


def test_columns_are_counted_and_can_be_sent_elsewhere(stored):
    path = stored({"a.opf": opf(EPUB_3), "b.epub": epub("B")})
    book_file = open_file(path, Options(columns={"Subjects": "tags", "Illustrators": "authors"}))
    assert {column.header: column.filled for column in book_file.columns}.items() >= {"Title": 2, "Rights": 1}.items()
    book = next(records_of(book_file))
    assert (book.tags, book.values["authors"]) == (["Death -- Fiction"], ["Terry Pratchett", "Josh Kirby"])
