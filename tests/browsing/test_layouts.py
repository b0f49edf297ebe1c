import re
from html import unescape

import pytest
from django.test import Client

from library.backups.backup import back_up, restore
from library.models import Account
from library.operations.books import set_cover
from tests.support.catalogue import add, link, listed_titles
from tests.support.pictures import picture


def layout(browser):
    return re.search(r'class="books as-(\w+)"', browser.get("/").text)[1]


def jackets(page):
    return re.findall(r'class="jacket colour-(\d+) design-(\d) type-(\w+)" data-title="([^"]*)"', page.text)


def test_each_account_keeps_its_own_layout_past_the_cache_and_on_another_device(reader, editor):
    add("Dune")
    assert (layout(reader), layout(editor)) == ("list", "list")
    assert reader.post("/layout/", {"layout": "grid", "next": "/?q=dune"})["Location"] == "/?q=dune"
    phone = Client()
    phone.force_login(reader.account, "django.contrib.auth.backends.ModelBackend")
    assert (layout(reader), layout(phone), layout(editor)) == ("grid", "grid", "list")


def test_a_link_does_not_change_the_layout_of_an_account(reader):
    add("Dune")
    reader.get("/layout/?layout=table")
    assert layout(reader) == "list"


def test_visitors_keep_theirs_in_a_cookie(catalogue, settings):
    settings.PUBLIC_READING = True
    add("Dune")
    one, other = Client(), Client()
    one.get("/layout/?layout=table")
    assert (layout(one), layout(other), layout(one)) == ("table", "list", "table")
    other.cookies["booktags_layout"] = "shelf"
    assert layout(other) == "list"


def test_an_unknown_layout_is_refused(reader):
    answer = reader.post("/layout/", {"layout": "shelf"})
    assert answer.status_code == 400
    assert "list, grid, table" in answer.text


def test_a_backup_holds_the_layout(reader, tmp_path):
    reader.post("/layout/", {"layout": "table"})
    back_up(tmp_path / "backup")
    restore(tmp_path / "backup", overwrite=True)
    assert Account.objects.get().layout == "table"


def test_the_heads_of_the_table_sort_the_same_search_both_ways(reader):
    for title, year in (("A", 1990), ("B", 2000), ("C", 1980)):
        add(title, "sf", year=year)
    add("D", year=2020)
    reader.post("/layout/", {"layout": "table"})
    page = reader.get("/?q=tag:sf")
    for expected in ("BAC", "CAB"):
        page = reader.get("/" + link(page, ">Year<"))
        assert listed_titles(page) == list(expected)


def test_the_table_of_the_nearest_books_has_heads_that_sort_it(reader):
    add("Dune", year=1965)
    add("Dunes", year=2000)
    reader.post("/layout/", {"layout": "table"})
    assert listed_titles(reader.get("/" + link(reader.get("/?q=dun"), ">Year<"))) == ["Dunes", "Dune"]


def test_a_row_does_not_repeat_the_series_in_its_title(reader):
    add("Eric (Discworld, #9)")
    add("Mort (Discworld, #4)", series="Discworld", series_number=4)
    add("Sourcery (Rincewind, #3)", series="Discworld", series_number=5)
    assert listed_titles(reader.get("/")) == ["Eric (Discworld, #9)", "Mort", "Sourcery (Rincewind, #3)"]


def test_a_row_shows_its_series_and_a_lazy_picture(reader):
    book = add("Mort", series="Disc & <world>", series_number=4.5)
    set_cover(None, book, picture())
    page = reader.get("/")
    assert "Disc &amp; &lt;world&gt;</a> <b>#4.5</b>" in page.text
    assert listed_titles(reader.get(link(page, "<world>"))) == ["Mort"]
    assert reader.get(re.search(r'src="([^"]+)"[^>]* loading="lazy"', page.text)[1]).content == picture()


def test_typographic_covers_vary_but_a_book_keeps_its_own_and_a_series_shares_a_design(reader):
    for number in range(8):
        add(f"Volume {number}", series="Long")
    listed = jackets(reader.get("/"))
    assert len({colour for colour, *_ in listed}) > 2
    assert len({design for _, design, *_ in listed}) == 1
    assert jackets(reader.get("/books/1/"))[0] == listed[0]


@pytest.mark.parametrize(
    ("title", "size", "shown"),
    [
        ("Frankenstein; or, The Modern Prometheus", "medium", "Frankenstein"),
        ('"<b>"', "huge", "&#34;&lt;b&gt;&#34;"),
        ("百年の孤独", "huge", "百年の孤独"),
        ("世界の終りとハードボイルド", "large", "世界の終りとハードボイルド"),
        ("word " * 190 + "end", "small", "word " * 15 + "word…"),
    ],
)
def test_a_cover_has_the_main_title_in_type_that_fits(reader, title, size, shown):
    add(title)
    assert jackets(reader.get("/"))[0][2:] == (size, shown)


def test_a_row_links_to_the_tags_that_do_not_fit_and_names_them(reader):
    tags = [f'a "long" heading number {number:02}' for number in range(12)]
    add("Few", *tags[:3])
    many = add("Many", *tags)
    page = reader.get("/").text
    assert [row.count('class="chip"') for row in re.findall(r'(?s)<p class="chips">(.*?)</p>', page)] == [3, 2]
    [(address, rest, count)] = re.findall(r'class="more" href="([^"]*)" title="([^"]*)">(\d+) more', page)
    assert (address, unescape(rest).split("\n"), count) == (f"/books/{many}/", tags[2:], "10")


def test_a_row_is_under_twenty_elements_with_one_status_control(reader):
    for number in range(3):
        add(f"Book {number}", *(f"some heading {each}" for each in range(12)), authors=["Ann Lee"], year=2000)
    rows = re.findall(r'<li id="book-.*?</li>', reader.get("/").text, re.DOTALL)
    assert [(row.count("<button"), len(re.findall("<[a-z]", row)) < 20) for row in rows] == [(1, True)] * 3
