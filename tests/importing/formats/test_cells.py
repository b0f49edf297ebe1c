"""People, tags and statuses inside one cell."""

import pytest

from library.fields import parsing
from library.importing.files import cells, people, values


@pytest.mark.parametrize(
    "name",
    [
        "Le Guin, Ursula K.",
        "Martin Luther King, Jr.",
        "King, Martin Luther, Jr.",
        "García Márquez, Gabriel",
        "Doyle, Arthur Conan",
        "van der Waals, Johannes Diderik",
        "Goethe, Johann Wolfgang von",
        "Lloyd Webber, A. J.",
        "Dickens, Charles, 1812-1870",
        "Tolkien, J. R. R. (John Ronald Reuel), 1892-1973",
        "Gardner Dozois, ed.",
        "Simon and Schuster",
        "Little, Brown and Company",
        "Department of Health and Human Services",
        "Department of Health, Education, and Welfare",
        "Harold Abelson et al.",
        "村上, 春樹",
        "José Ortega y Gasset",
        "Costa e Silva, Artur da",
        "Ramón del Valle y de la Peña",
    ],
)
def test_one_name_stays_whole(name):
    assert people.split(name) == [name]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Terry Pratchett, Neil Gaiman", ["Terry Pratchett", "Neil Gaiman"]),
        ("Ильф И., Петров Е.", ["Ильф И.", "Петров Е."]),
        ("Aho A.V., Sethi R., Ullman J.D.", ["Aho A.V.", "Sethi R.", "Ullman J.D."]),
        ("Maj Sjöwall och Per Wahlöö", ["Maj Sjöwall", "Per Wahlöö"]),
        ("Jorge Luis Borges y Adolfo Bioy Casares", ["Jorge Luis Borges", "Adolfo Bioy Casares"]),
        ("نجيب محفوظ، طه حسين", ["نجيب محفوظ", "طه حسين"]),
        ("terry pratchett,neil gaiman", ["terry pratchett", "neil gaiman"]),
        ("Pratchett, Terry, Gaiman, Neil", ["Pratchett, Terry", "Gaiman, Neil"]),
        ("Pratchett, Terry and Gaiman, Neil", ["Pratchett, Terry", "Gaiman, Neil"]),
        ("Pratchett, Terry; Gaiman, Neil;", ["Pratchett, Terry", "Gaiman, Neil"]),
        ("Kernighan, B. W., & Ritchie, D. M.", ["Kernighan, B. W.", "Ritchie, D. M."]),
        ("Kernighan, Brian W., Dennis Ritchie", ["Kernighan, Brian W.", "Dennis Ritchie"]),
        ("William Strunk, Jr., E. B. White", ["William Strunk, Jr.", "E. B. White"]),
        ("Ann Lee, Bo Ek, and Cy Young", ["Ann Lee", "Bo Ek", "Cy Young"]),
        ("Al Gore, Mac Barnett", ["Al Gore", "Mac Barnett"]),
        ("Malcolm X, Alex Haley", ["Malcolm X", "Alex Haley"]),
        ("Alex Haley, Malcolm X", ["Alex Haley", "Malcolm X"]),
        ("Homer, Virgil, Ovid", ["Homer", "Virgil", "Ovid"]),
        ("Julian of Norwich, Barry Windeatt", ["Julian of Norwich", "Barry Windeatt"]),
        ("René Goscinny et Albert Uderzo", ["René Goscinny", "Albert Uderzo"]),
        ("刘慈欣，王晋康", ["刘慈欣", "王晋康"]),
        ("鲁迅、老舍", ["鲁迅", "老舍"]),
        (" , ; n/a", []),
    ],
)
def test_a_list_of_people_is_split(cell, expected):
    assert people.split(cell) == expected


@pytest.mark.parametrize(
    ("cell", "separator", "expected"),
    [
        ("小说，讽刺、短篇, a", ",", ["小说", "讽刺", "短篇", "a"]),
        ("رواية،تاريخ", ",", ["رواية", "تاريخ"]),
        ('"甲，乙"，丙', ",", ["甲，乙", "丙"]),
        ("a, b；c", ";", ["a, b", "c"]),
        ("a.b/c", "/", ["a.b", "c"]),
    ],
)
def test_tags_are_split_at_the_separator_in_any_script(cell, separator, expected):
    assert cells.split_tags(cell, separator) == expected


@pytest.mark.parametrize(
    ("status", "wordings"),
    [
        ("read", ["Finished", "Lu", "GELESEN", "Leído", "leido", "Прочитано", "读过"]),
        ("to-read", ["Want to Read", "A lire", "À lire", "to_read", "Unread"]),
        ("currently-reading", ["En cours", "in_progress", "읽는 중"]),
        ("did-not-finish", ["Did Not Finish", "Abandonné", "Didn’t finish"]),
        ("", ["Living room 2", "Lent out", "Wishlist", "Owned", "", "yes"]),
    ],
)
def test_only_a_word_that_means_a_status_is_one(status, wordings):
    assert {values.status_of(wording) for wording in wordings} == {status}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("<html><head><title>x</title><style>p {color: red}</style></head><body>One</body></html>", "One"),
        ("<!-- <p>note</p> --><p class=a>One &amp; <o:p></o:p><cite>two</cite></p><P>three", "One & two\n\nthree"),
        ('One<br class="x">two<img alt src="a.png"><wbr>', "One\ntwo"),
        ("<table><tr><td>a</td><td nowrap>b</td></tr></table>", "a b"),
        ("<spoilers ahead> if a <b and c> d<br/>&lt;p&gt;", "<spoilers ahead> if a <b and c> d\n<p>"),
        ('<a title="a > b">One</a> <3 </3 <!', "One <3 </3 <!"),
        ('<a href="x>One</a> two', '<a href="x>One two'),
        ("<https://example.org/?id=1&copy=2> <grin> a <b", "<https://example.org/?id=1&copy=2> <grin> a <b"),
    ],
)
def test_markup_goes_and_text_in_angle_brackets_stays(cell, expected):
    assert cells.without_markup(cell).strip() == expected


@pytest.mark.parametrize("piece", ["<style>", "<!--", "<a ", "<br ", "<a", "&a"])
def test_markup_that_never_ends_is_read_in_one_pass(piece):
    assert cells.without_markup(piece * 100_000) == piece * 100_000


def test_tags_that_are_never_closed_are_read_however_many():
    assert cells.without_markup("".join(f"<div><b id={n}>a" for n in range(20_000))) == "a" * 20_000


@pytest.mark.parametrize(("typed", "year"), [("0000-00-00", None), ("1979, c1969.", 1979), ("[1973, c1925]", 1973)])
def test_a_year_as_catalogues_write_it(typed, year):
    assert parsing.year(typed) == year


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Camus Albert", "Albert Camus"),
        ("Le Guin Ursula K.", "Ursula K. Le Guin"),
        ("Tolkien J.R.R.", "J.R.R. Tolkien"),
        ("Beauvoir Simone de", "Simone de Beauvoir"),
        ("Homère", "Homère"),
        ("Poe Edgar Allan", "Poe Edgar Allan"),
    ],
)
def test_a_name_is_turned_round_where_its_surname_can_be_told(name, expected):
    assert people.turned_round(name) == expected


@pytest.mark.parametrize(
    ("wording", "status"), [("📖 Reading", "currently-reading"), ("✔️ Done", "read"), ("❌ Read", "")]
)
def test_an_emoji_before_a_status_is_passed_over_unless_it_denies_it(wording, status):
    assert values.status_of(wording) == status
