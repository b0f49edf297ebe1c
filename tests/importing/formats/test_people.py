"""Several people in one cell, letters after a name, and names that begin with the surname."""

import random

import pytest

from library.importing.files import people, xml_text
from library.importing.formats import calibre, opf


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Pratchett, Terry:Gaiman, Neil", ["Pratchett, Terry", "Gaiman, Neil"]),
        ("Homer:Wilson, Emily:", ["Homer", "Wilson, Emily"]),
        ("Editor: Ann Lee", ["Editor: Ann Lee"]),
        ("Tolkien, JRR, Smith, MA", ["Tolkien, JRR", "Smith, MA"]),
        ("Ann Lee, Bo Ek, CLAMP", ["Ann Lee", "Bo Ek", "CLAMP"]),
    ],
)
def test_colons_and_capitals(cell, expected):
    assert people.split(cell) == expected


@pytest.mark.parametrize(
    "name",
    ["Rivas, Angel de Saavedra, duque de", "Liu, Yong, jin shi 1034", "Simon & Schuster", "Hall, S. C., Mrs."],
)
def test_what_was_given_as_one_person_is_split_only_into_whole_names(name):
    assert people.split_where_sure(name) == [name]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("García Márquez, Gabriel José", ["García Márquez, Gabriel José"]),
        ("Conan Doyle, Arthur Ignatius, Sir", ["Conan Doyle, Arthur Ignatius, Sir"]),
        ("Terry Pratchett, Neil Gaiman", ["Terry Pratchett", "Neil Gaiman"]),
        ("W. H. Auden, Chester Kallman", ["W. H. Auden", "Chester Kallman"]),
        ("Ann Lee; Bo Ek", ["Ann Lee", "Bo Ek"]),
        ("Ann Lee, Bo Ek, Ed Ma", ["Ann Lee", "Bo Ek", "Ed Ma"]),
        ("Lee, Ann, Ek, Bo", ["Lee, Ann", "Ek, Bo"]),
    ],
)
def test_one_of_calibres_authors_is_split_only_if_it_is_plainly_several(name, expected):
    assert calibre.authors([name]) == expected
    metadata = f'<identifier scheme="calibre">1</identifier><creator>{name}</creator>'
    book = opf.describe(xml_text.parse(f"<package><metadata>{metadata}</metadata></package>"), is_own=True)
    assert book.cells["Authors"] == list(map(people.first_name_first, expected))


def test_letters_stay_with_their_name_in_any_list():
    chance = random.Random(1)
    letters = ["PhD", "Ph.D.", "RD", "M.D.", "LCSW", "MSc", "Jr.", "PA-C", "RN MPH", "OBE"]
    for _ in range(200):
        names = chance.sample(["Nora Vale", "Bo Ek", "Ed Ma", "Ursula K. Le Guin"], chance.randint(1, 4))
        names = [", ".join([name, *chance.sample(letters, chance.randint(0, 3))]) for name in names]
        assert people.split(chance.choice([", ", "; ", " & ", " and "]).join(names)) == names
        assert people.split_at_every_comma(", ".join(["Homer", *names])) == ["Homer", *names]
        assert list(map(people.first_name_first, names)) == names


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Le Guin, Ursula K.", "Ursula K. Le Guin"),
        ("King, Martin Luther, Jr.", "Martin Luther King Jr."),
        ("King, Jr., Martin Luther", "Martin Luther King Jr."),
        ("McBain, Ed", "Ed McBain"),
        ("Smith, M.D.", "M.D. Smith"),
        ("Hergé, ", "Hergé"),
        ("Little, Brown and Company", "Little, Brown and Company"),
        ("Acme, Inc.", "Acme, Inc."),
    ],
)
def test_the_first_name_is_put_first(name, expected):
    assert people.first_name_first(name) == expected
