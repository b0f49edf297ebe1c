"""Adding books by ISBN, barcode or title, from the page to the stand-in."""

import io
import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from stdnum import ean

from library.importing import uploads
from library.importing.files.records import Options
from library.importing.files.tables import NoTitleColumn
from library.importing.formats.recognition import open_file
from library.lookup import job
from library.lookup.adding import quick_search
from library.lookup.open_library.client import TemporaryFailure
from library.models import Book, Change, Upload
from library.operations.undo import undo
from library.text import untitled
from library.tidying.duplicates.merging import merge_books
from tests.jobs.workers import run_all
from tests.support.catalogue import add, import_file, link, tags_of, titles
from tests.support.installation import eventually
from tests.support.open_library import answer, hang, work
from tests.support.pictures import barcode_photo, picture
from tests.support.proposals import fresh

PAGE = "/books/scan/"
DUNE, HOBBIT, UNKNOWN, SOAP = "9780441172719", "9780547928227", "9780306406157", "4006381333931"


@pytest.fixture(autouse=True)
def works(catalogue, open_library):
    open_library.works += [
        work("Dune", "Frank Herbert", isbn=[DUNE], subject=["Science fiction"], cover_i=7),
        work("Dune Messiah", "Frank Herbert", first_publish_year=1969),
        work("The Hobbit", "J. R. R. Tolkien", isbn=[HOBBIT], subject=["Fantasy"]),
    ]


def send(browser, address=PAGE, **fields):
    files = {name: SimpleUploadedFile("a", value) for name, value in fields.items() if isinstance(value, bytes)}
    return browser.post(address, fields | files, follow=True)


def press(browser, page, label):
    """Presses the first button of the run's that has this label."""
    name, value = re.search(rf'name="(\w+)" value="([^"]*)"[^>]*>{re.escape(label)}<', page.text).groups()
    return send(browser, page.context["address"], **{name: unescape(value)})


def books():
    return list(Book.objects.order_by("id").values_list("isbn", "title"))


@pytest.mark.parametrize(
    "typed",
    [DUNE, "978-0-441-17271-9", "0441172717", "ISBN-10: 0 441 17271 7", f"{DUNE}51299", f"{DUNE} 51299", f"{DUNE}05"],
)
def test_an_isbn_becomes_a_whole_book_in_one_change(editor, typed):
    page = send(editor, typed=typed, tags="attic\nto-read")
    assert (books(), Book.objects.get().authors) == ([(DUNE, "Dune")], ["Frank Herbert"])
    assert set(page.context["cards"][0]["tags"]) == {"attic", "to-read"}
    assert page.context["form"].initial["tags"] == ["attic", "to-read"]
    undo(editor.account, Change.objects.get().pk)
    assert editor.get(page.context["address"]).context["cards"] == books() == []


@pytest.mark.parametrize(
    ("typed", "why"),
    [("9780441172718", "digits is wrong"), ("441172717", "10 or 13"), (SOAP, "978 or 979"), ("a", "more of the title")],
)
def test_a_slip_is_explained_and_stays_in_the_form(editor, open_library, typed, why):
    page = send(editor, typed=typed)
    assert (page.status_code, books(), open_library.requests) == (400, [], [])
    assert why in page.text and f'value="{typed}"' in page.text


def test_a_proposed_tag_is_accepted_in_one_click(editor):
    page = send(editor, typed=HOBBIT)
    assert "data-working" in page.text
    page = press(editor, fresh(editor, page.context["address"]), "+ fantasy")
    assert tags_of(1) == ["fantasy"]
    assert page.context["cards"][0]["change"] == Change.objects.last()


def test_a_book_that_is_here_says_so_and_can_get_the_runs_tags(editor, open_library):
    book = add("My Dune", "attic", isbn=DUNE)
    page = send(editor, typed="0441172717", tags="attic\nSand, worms")
    assert "You have this book already" in page.text
    assert (books(), tags_of(book), open_library.requests) == ([(DUNE, "My Dune")], ["attic"], [])
    press(editor, page, "Give it Sand, worms")
    assert set(tags_of(book)) == {"attic", "Sand, worms"}


@pytest.mark.parametrize("fields", [{"typed": HOBBIT}, {"typed": f"{HOBBIT} {DUNE}"}, {"listed": f"{HOBBIT} {DUNE}"}])
def test_the_isbn_of_a_book_that_was_merged_away_is_had(editor, open_library, fields):
    merge_books(None, add("Mine", isbn=DUNE), [add("Mine too", isbn=HOBBIT)])
    assert send(editor, **fields).text.count("You have this book already") == 1
    assert (books(), open_library.requests) == ([(DUNE, "Mine")], [])


def test_another_edition_is_added_and_pointed_out(editor):
    add("Dune", authors=["Frank Herbert"])
    assert link(send(editor, typed=DUNE), "another book with this title") == "/books/1/"


@pytest.mark.parametrize("fault", [hang, answer(500), answer(403), answer(200, b"<html>"), "off"])
def test_a_failed_look_up_keeps_the_isbn_and_a_later_one_fills_it(editor, open_library, settings, monkeypatch, fault):
    if fault == "off":
        settings.OPENLIBRARY_URL = ""
    else:
        open_library.faults.append(fault)
    monkeypatch.setattr(quick_search, "SECONDS_FOR_AN_ANSWER", 1)
    page = send(editor, typed=DUNE, tags="attic")
    assert "The ISBN is kept" in page.text
    assert titles(untitled.QUERY) == [f"Untitled, ISBN {DUNE}"]
    assert editor.get(link(page, ">1 book<")).context["count"] == 1
    settings.OPENLIBRARY_URL, open_library.faults[:] = open_library.url, []
    editor.post(link(editor.get(PAGE), "Look it up"), {"books": "new"})
    run_all()
    assert (titles("herbert tag:attic"), titles(untitled.QUERY)) == (["Dune"], [])


def test_scanning_an_untitled_book_again_asks_again(editor, open_library):
    assert "does not know this ISBN" in send(editor, typed=UNKNOWN).text
    open_library.works.append(work("Signals", "Ann Lee", isbn=[UNKNOWN]))
    assert "Filled in “Signals”" in send(editor, typed=UNKNOWN).text
    assert books() == [(UNKNOWN, "Signals")]


def test_few_requests_wait_for_a_silent_open_library(open_library, monkeypatch):
    monkeypatch.setattr(quick_search, "SECONDS_FOR_AN_ANSWER", 60)
    open_library.faults += [hang, hang]
    with ThreadPoolExecutor() as pool:
        for _ in range(2):
            pool.submit(quick_search.find_by_isbn, [DUNE])
        eventually(lambda: not open_library.faults)
        with pytest.raises(TemporaryFailure, match="busy"):
            quick_search.find_by_isbn([DUNE])
        open_library.released.set()


@pytest.mark.parametrize(
    ("numbers", "options"),
    [([DUNE], {"tilt": 125}), ([DUNE], {"size": (4032, 3024), "tilt": 35}), ([DUNE, HOBBIT], {}), ([SOAP, DUNE], {})],
)
def test_a_photo_gives_the_books_of_its_barcodes(editor, numbers, options):
    send(editor, photo=barcode_photo(*numbers, **options))
    assert {isbn for isbn, _ in books()} == set(numbers) - {SOAP}
    assert titles(untitled.QUERY) == []


@pytest.mark.parametrize("field", ["typed", "listed"])
def test_what_is_typed_beside_a_photo_is_added_too(editor, field):
    send(editor, photo=barcode_photo(DUNE), **{field: HOBBIT})
    assert {isbn for isbn, _ in books()} == {DUNE, HOBBIT}


def test_a_photo_that_is_no_use_says_why(editor):
    for photo, why in [
        (barcode_photo(SOAP), f"{SOAP} is not an ISBN"),
        (picture(), "No barcode was found"),
        (barcode_photo(DUNE)[:2000], "damaged"),
        (b"text", "not a JPEG"),
        (b"", "not a JPEG"),
    ]:
        assert why in send(editor, photo=photo).text
    assert books() == []


def test_a_title_gives_choices_and_a_choice_is_added_once(editor, open_library):
    page = send(editor, typed="dune messiah")
    assert books() == []
    for _ in range(2):
        press(editor, page, "Add this")
    assert (titles("year:1969"), len(open_library.queries)) == (["Dune Messiah"], 1)
    assert link(send(editor, typed="dune"), "You have it") == "/books/1/"
    assert "search again" in send(editor, choice="made up").text
    assert 'value="1984"' in editor.get(link(send(editor, typed="1984"), "fill it in by hand")).text


@pytest.mark.parametrize(
    ("ours", "authors", "theirs"),
    [
        ("The Giver (The Giver, #1)", ["Lois Lowry"], "The Giver"),
        ("The Giver", ["Lois Lowry"], "The Giver (The Giver, #1)"),
        ("Giver, The", ["Lowry, Lois"], "The Giver"),
        ("The Giver (25th Anniversary Edition)", ["L. Lowry", "Ron Rifkin"], "The Giver"),
        ("Bless this Mouse & Me", ["Lois Lowry"], "Bless This Mouse and Me"),
        ("1984 (Classics, #3)", ["Lois Lowry"], "1984"),
        ("记忆传授人 (四部曲, #1)", ["Lois Lowry"], "记忆传授人"),
    ],
)
def test_a_title_that_is_written_another_way_is_not_added_again(editor, open_library, ours, authors, theirs):
    open_library.works[:] = [work(theirs, "Lois Lowry")]
    older_page = send(editor, typed="lois lowry")
    add(ours, authors=authors)
    assert link(send(editor, typed="lois lowry"), "You have it") == "/books/1/"
    assert "You have this book already" in press(editor, older_page, "Add this").text
    assert books() == [("", ours)]


@pytest.mark.parametrize(
    ("ours", "author"),
    [("Dune", "Frank Herbert"), ("Dune Messiah", "Brian Herbert"), ("Dune Messiah, Part 2", "Frank Herbert")],
)
def test_another_book_with_a_similar_title_is_no_obstacle(editor, ours, author):
    add(ours, authors=[author])
    press(editor, send(editor, typed="dune messiah"), "Add this")
    assert books() == [("", ours), ("", "Dune Messiah")]


def test_a_book_that_differs_by_a_subtitle_is_named_and_left_to_the_person(editor):
    add("The Hobbit: A Graphic Novel", authors=["J.R.R. Tolkien"])
    page = send(editor, typed="hobbit")
    assert link(page, "The Hobbit: A Graphic Novel") == "/books/1/"
    for _ in range(2):
        press(editor, page, "Add anyway")
    assert len(books()) == 2


def test_a_list_shows_its_first_books_and_links_to_all(editor):
    more = [f"{start}{ean.calc_check_digit(str(start))}" for start in range(978100000000, 978100000010)]
    page = send(editor, listed="\n".join([HOBBIT, DUNE, *more]))
    assert [card["book"].isbn for card in page.context["cards"]] == [HOBBIT, DUNE, *more[:8]]
    assert "Looking the list up" in page.text
    run_all()
    page = editor.get(page.context["address"])
    assert [card["book"].title for card in page.context["cards"][:2]] == ["The Hobbit", "Dune"]
    assert page.text.count("does not know this ISBN") == 8 and "10 books of the list have only" in page.text
    assert editor.get(link(page, "12 new books")).context["count"] == 12


def test_a_list_whose_look_up_fails_says_why_until_it_is_filled(editor, open_library):
    open_library.faults += [answer(503)] * 50
    address = send(editor, listed=f"{DUNE} {HOBBIT}").context["address"]
    run_all()
    page = editor.get(address)
    assert "The look-up failed. Open Library" in page.text
    open_library.faults.clear()
    editor.post(link(page, "See the look-up"), {"action": "go-on"})
    run_all()
    assert "failed" not in editor.get(address).text


def test_a_list_whose_look_up_cannot_start_says_so(editor, monkeypatch):
    monkeypatch.setattr(job, "MOST_RUNNING", 0)
    assert "The list was not looked up" in send(editor, listed=DUNE).text
    assert len(books()) == 1


@pytest.mark.parametrize("field", ["listed", "typed", "file"])
def test_a_list_is_added_at_once_and_filled_in_the_background(editor, open_library, field):
    add("Mine", isbn=UNKNOWN)
    listed = f"441172717\r\n{HOBBIT}, {DUNE} {UNKNOWN}\n9780441172718"
    page = send(editor, tags="attic", **{field: listed.encode("utf-16") if field == "file" else listed})
    assert [str(message) for message in page.context["messages"]] == [
        "Added 2 books by ISBN.",
        "You already have 1 of the list's 3 books.",
        "Left out, as no valid ISBN: 9780441172718.",
    ]
    assert open_library.requests == []
    run_all()
    assert titles("tag:attic", sort="title") == ["Dune", "The Hobbit"]


def test_lost_zeros_are_put_back_in_a_list_with_spaces(editor):
    send(editor, listed="441172717 306406152")
    assert [isbn for isbn, _ in books()] == [DUNE, UNKNOWN]


def test_too_large_a_file_is_not_read_in_part(editor):
    assert "too long" in send(editor, file=f"{DUNE}{' ' * 2**17}{HOBBIT}".encode("utf-16")).text


def test_too_long_a_list_is_refused_and_kept(editor):
    page = send(editor, listed=f"{DUNE}\n" * 2001)
    assert "too long" in page.text and page.text.count(DUNE) == 2001


@pytest.mark.parametrize(
    "content",
    [
        f"{DUNE}\n{HOBBIT}\n",
        f"ISBN\n0-441-17271-7\n\n{HOBBIT}",
        f"{DUNE},{HOBBIT}",
        f"Scanned on Monday\n\nISBN\n{DUNE}\n{HOBBIT}",
    ],
)
def test_the_command_imports_bare_isbns_and_looks_them_up(tmp_path, content):
    (path := tmp_path / "isbns.txt").write_text(content)
    for _ in range(2):
        call_command("import_books", path, stdout=io.StringIO(), stderr=io.StringIO())
        assert books() == [(DUNE, "Dune"), (HOBBIT, "The Hobbit")]


def test_the_import_page_takes_a_sheet_of_bare_isbns(editor):
    workbook = openpyxl.Workbook()
    for cell in ("ISBN", 441172717, int(HOBBIT)):
        workbook.active.append([cell])
    workbook.save(content := io.BytesIO())
    address = editor.post("/import/", {"file": SimpleUploadedFile("a.xlsx", content.getvalue())})["Location"]
    run_all()
    assert "sent to Open Library" in editor.get(address).text
    upload = Upload.objects.get()
    uploads.start_import(upload, upload.previewed_with)
    run_all()
    assert books() == [(DUNE, "Dune"), (HOBBIT, "The Hobbit")]


def test_an_import_gives_an_untitled_book_its_title(tmp_path):
    import_file(tmp_path / "isbns.txt", DUNE)
    import_file(tmp_path / "books.csv", f"Title,Author,ISBN\nDune,Frank Herbert,{DUNE}")
    assert (books(), titles("herbert")) == ([(DUNE, "Dune")], ["Dune"])


def test_a_table_with_more_than_isbns_still_asks_for_its_title(tmp_path):
    (path := tmp_path / "books.csv").write_text(f"Zork,ISBN\nDune,{DUNE}")
    with pytest.raises(NoTitleColumn):
        open_file(path, Options())


def test_a_search_for_an_unknown_isbn_offers_editors_to_add_it(editor, reader):
    offer = "Look up and add this ISBN"
    assert offer not in reader.get("/", {"q": DUNE}).text + editor.get("/", {"q": "dune"}).text
    assert offer in editor.get("/", {"q": "isbn:0-441-17271-7"}).text
    assert "No book has this ISBN" in reader.get("/", {"q": DUNE}).text
    send(editor, typed="isbn:0-441-17271-7")
    assert books() == [(DUNE, "Dune")]


def test_an_odd_address_opens(editor):
    assert editor.get(f"{PAGE}?book=added.7.99&book=had&book=x.1&book=added.{'9' * 30}&tag=").status_code == 200
    for number in ("7", "x", "9" * 30):
        assert editor.get(PAGE, {"list": number, "job": number}).status_code == 200
