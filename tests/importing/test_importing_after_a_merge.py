import pytest

from library.backups import exporting
from library.models import Change
from library.operations.books import delete_books, edit_book
from library.operations.undo import undo
from library.search.matching import understand
from library.tidying.duplicates.merging import merge_books
from tests.support.catalogue import add, all_books, import_file, source_ids_of, titles
from tests.support.importing import previewed_and_imported

GOODREADS = "Book Id,Title,Author,ISBN13,My Rating,Exclusive Shelf,Bookshelves,My Review\n"
SHEET = "Title,Author,ISBN,Rating,Status,Tags,Notes\n"
ONE, OTHER = "9780441172719", "9780340960196"
ROWS = {
    "source ids": (
        GOODREADS,
        f"1,Dune,Frank Herbert,{ONE},4,read,sf,Sand\n",
        f'2,"Dune (Dune, #1)",Frank Herbert,{OTHER},0,to-read,desert,\n',
    ),
    "ISBNs": (SHEET, f"Dune,Frank Herbert,{ONE},4,read,sf,A\n", f"Dune,Frank Herbert,{OTHER},,to-read,desert,B\n"),
    "names": (SHEET, "Dune,Frank Herbert,,4,read,sf,A\n", 'Dune: A Novel,"Herbert, F.",,,to-read,desert,B\n'),
    "co-authors": (SHEET, "Dune,Frank Herbert,,4,read,sf,\n", "Dune,Frank Herbert; Ann Other,,,to-read,desert,\n"),
    "one name": (SHEET, "Dune,Frank Herbert,,4,read,sf,A\n", "Dune,Frank Herbert,,,to-read,desert,B\n"),
}


@pytest.fixture
def load(catalogue, tmp_path):
    return lambda *lines: previewed_and_imported(tmp_path / "books.csv", "".join(lines))


@pytest.mark.parametrize(("keep", "gone"), [(1, 2), (2, 1)])
@pytest.mark.parametrize("known_by", ROWS)
def test_importing_again_neither_splits_the_book_nor_changes_it(load, known_by, keep, gone):
    header, one, other = ROWS[known_by]
    load(header, one, other)
    merge_books(None, keep, [gone])
    merged = all_books()
    assert [(book["rating"], sorted(book["tags"])) for book in merged] == [(4, ["desert", "read", "sf"])]
    for rows in ([one, other], [other, one], [one], [other]):
        report = load(header, *rows)
        assert (all_books(), report.new, report.updated) == (merged, 0, 0)


@pytest.mark.parametrize("known_by", ROWS)
def test_news_in_the_row_of_a_book_that_was_merged_away_reaches_the_one_that_stayed(load, known_by):
    header, one, other = ROWS[known_by]
    load(header, one, other)
    merge_books(None, 2, [1])
    load(header, one.replace(",4,read,sf", ",5,read,classic"), other)
    [book] = all_books()
    kept = [] if known_by == "source ids" else ["sf"]
    assert (book["id"], book["rating"], sorted(book["tags"])) == (2, 5, ["classic", "desert", "read", *kept])


def test_a_row_that_fits_both_books_alike_does_not_set_the_status_back(load):
    load(SHEET, "Dune,Frank Herbert,,,to-read,,\n")
    edit_book(None, 1, {"year": 1965})
    merge_books(None, add("Dune", "read", authors=["Frank Herbert"]), [1])
    load(SHEET, "Dune,Frank Herbert,,,to-read,,\n")
    assert [book["tags"] for book in all_books()] == [["read"]]


def test_two_sources_keep_what_each_gave_through_a_chain_of_merges(load):
    files = [ROWS["source ids"], ROWS["names"][::2]]
    for lines in files:
        load(*lines)
    edit_book(None, 1, {}, remove=["sf"])
    merge_books(None, 2, [1])
    last = merge_books(None, 3, [2]).change
    merged = all_books()
    for lines in files:
        load(*lines)
    assert (all_books(), Change.objects.latest("id")) == (merged, last)


def test_the_rows_stay_out_once_the_merged_book_is_deleted_and_part_once_the_merge_is_undone(load):
    load(*ROWS["names"], "Emma,Jane Austen,,,,,\n")
    before = all_books()
    undo(None, merge_books(None, 1, [2]).change.pk)
    load(*ROWS["names"])
    assert all_books() == before
    merge_books(None, 1, [2])
    delete_books(None, [1])
    load(*ROWS["names"])
    assert titles() == ["Emma"]


@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
def test_an_export_carries_every_source_id(load, tmp_path, file_format):
    def export():
        return "".join(exporting.export(understand(""), file_format))

    path = tmp_path / f"export.{file_format}"
    load(*ROWS["source ids"])
    from_before = export()
    merge_books(None, 1, [2])
    merged, from_after = all_books(), export()
    for content in (from_before, from_after):
        import_file(path, content)
        assert all_books() == merged
    delete_books(None, [1])
    import_file(path, from_after)
    assert source_ids_of(3) == {"goodreads:1", "goodreads:2", f"isbn:{OTHER}"}
    assert load(*ROWS["source ids"]).new == 0
