"""Several people in one cell, letters after a name, and names that begin with the surname."""

import random

import pytest

from library.importing.files import people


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
