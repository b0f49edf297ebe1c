"""MARC 21 and MARCXML."""

import gzip
import random

import pymarc
import pytest

from library.errors import InvalidInput
from library.importing.files.records import Options
from library.importing.formats.recognition import open_file
from tests.support.catalogue import all_books, import_file
from tests.support.importing import records_of

WIZARD = """\
001 123
003 DLC
008 680101s1968    cau           000 1 eng d
020 __ $z9780441172719
020 __ $a0553383043 (pbk.) :$c$7.99
082 00 $a813.54
100 1_ $aLe Guin, Ursula K.,$d1929-2018,$eauthor.
245 12 $aA wizard of Earthsea$h[text] :$ba novel /$cUrsula K. Le Guin ; drawings by Ruth Robbins.
264 _1 $aBerkeley :$bParnassus Press,$c[1968]
300 __ $axii, 205, [3] p., 400 leaves of plates :$bill. ;$c24 cm.
490 1_ $aEarthsea cycle ;$vbk. 1
520 __ $aA boy’s shadow.
541 0_ $aBought from a friend
650 _0 $aWizards$vJuvenile fiction.$0http://example.org/1
600 10 $aGed,$cArchmage$xTravel.
700 1_ $aRobbins, Ruth.
999 __ $aShelf 4"""


def record(lines):
    made = pymarc.Record(force_utf8=True)
    for line in lines.splitlines():
        if line < "010":
            made.add_field(pymarc.Field(line[:3], data=line[4:]))
        else:
            subfields = [pymarc.Subfield(part[0], part[1:]) for part in line[8:].split("$")]
            made.add_field(pymarc.Field(line[:3], pymarc.Indicators(*line[4:6].replace("_", " ")), subfields))
    return made


def binary(*records):
    return b"".join(record(lines).as_marc() for lines in records)


def xml(*records):
    inside = b"".join(pymarc.record_to_xml(record(lines)) for lines in records)
    return b'<?xml version="1.0"?>\n<collection xmlns="http://www.loc.gov/MARC21/slim">%s</collection>' % inside


def titled(*titles):
    return [f"245 00 $a{title}" for title in titles]


def with_title_bytes(title, coding=b" "):
    data = binary(*titled("x" * len(title))).replace(b"x" * len(title), title)
    return data[:9] + coding + data[10:]


@pytest.fixture
def opened(tmp_path):
    def open_content(content, **options):
        (tmp_path / "file").write_bytes(content)
        return open_file(tmp_path / "file", Options(**options))

    return open_content


def titles(book_file):
    return [each.values.get("title") for each in records_of(book_file)]


@pytest.mark.parametrize("write", [binary, xml, lambda lines: gzip.compress(binary(lines))])
def test_a_record_comes_in_whole_and_only_once(catalogue, tmp_path, write):
    import_file(tmp_path / "file", write(WIZARD))
    [book] = all_books()
    expected = {
        "title": "A wizard of Earthsea: a novel",
        "authors": ["Ursula K. Le Guin"],
        "isbn": "9780553383041",
        "year": 1968,
        "series": "Earthsea cycle",
        "series_number": 1,
        "publisher": "Parnassus Press",
        "language": "English",
        "pages": 205,
        "description": "A boy’s shadow.",
        "subjects": ["Wizards -- Juvenile fiction", "Ged, Archmage -- Travel"],
        "source_id": "marc-dlc:123",
        "tags": [],
        "private_note": "Bought from a friend",
    }
    assert {name: book[name] for name in expected} == expected
    kept = {"Dewey": "813.54", "Contributors": "Robbins, Ruth", "MARC 999": "Shelf 4"}
    assert book["extra"].items() >= kept.items() and str(book).count("friend") == 1
    assert import_file(tmp_path / "file").unchanged == 1


@pytest.mark.parametrize(
    ("lines", "name", "expected"),
    [
        ("245 10 $aWar.$nPart 2,$pThe end /$cX.", "title", "War. Part 2, The end"),
        ("245 10 $aMade in U.S.A.", "title", "Made in U.S.A."),
        ("245 10 $a\x98Der\x9c Prozess =$bThe trial.", "title", "Der Prozess = The trial"),
        ("100 1_ $aKing, Martin Luther,$cJr.,$d1929-1968.", "authors", ["Martin Luther King Jr."]),
        ("100 0_ $aJohn Paul$bII,$cPope.", "authors", ["John Paul II"]),
        ("700 1_ $aOne, A.,$etranslator.\n700 1_ $aTwo, B.$4aut\n700 12 $aSix, C.$tPoems.", "authors", ["B. Two"]),
        ("245 10 $aT /$cby Al One and Bo Two.\n100 1_ $aOne, Al.\n700 1_ $aTwo, Bo.", "authors", ["Al One", "Bo Two"]),
        (
            "245 10 $aT /$cEd One, Edita Two.\n700 1_ $aOne, Ed.\n700 1_ $aTwo, Edita.",
            "authors",
            ["Ed One", "Edita Two"],
        ),
        ("245 10 $aT /$ced. Al One.\n700 1_ $aOne, Al.", "authors", []),
        ("245 10 $aT /$cedited by Al One.\n700 1_ $aOne, Al.", "authors", []),
        ("300 __ $a1 online resource (xi, 321 pages)", "pages", 321),
        ("300 __ $a2 v. ;$c24 cm.", "pages", None),
        ("260 __ $a[S.l. :$bs.n.],$cc1999.", "publisher", None),
        ("260 __ $a[S.l. :$bs.n.],$cc1999.", "year", 1999),
        ("041 0_ $aengfre", "language", "English, French"),
    ],
)
def test_cataloguers_wording_is_made_plain(opened, lines, name, expected):
    [book] = records_of(opened(binary(f"{lines}\n245 00 $aT")))
    assert (book.values.get(name), book.problems) == (expected, [])


@pytest.mark.parametrize(
    ("content", "title"),
    [
        (with_title_bytes(b"Les Mis\xe2erables &#x263A;"), "Les Misérables ☺"),
        (with_title_bytes(b"\x1b(NMIR\x1b(B"), "мир"),
        (with_title_bytes("Misérables".encode()), "Misérables"),
        (with_title_bytes(b"Mis\xe2erables", coding=b"a"), "Misérables"),
        (with_title_bytes("Основы гидравлики и теплотехники".encode("cp1251")), "Основы гидравлики и теплотехники"),
        (binary(*titled("Miserables")).replace(b"Mise", "Misé".encode()), "Misérables"),
        (xml(*titled("Miserables")).decode().replace("Mise", "Misé").encode("utf-16"), "Misérables"),
    ],
)
def test_text_is_read_whatever_the_leader_says(opened, content, title):
    assert titles(opened(content)) == [title]


def test_an_id_is_used_only_if_it_names_one_book(opened):
    ids = ["001 1", "001 2\n003 X", "001 2\n003 X", "001 3\n003 X"]
    content = binary(*(f"{lines}\n245 00 $aBook {number}" for number, lines in enumerate(ids)))
    assert [each.source_id for each in records_of(opened(content))] == ["", "", "", "marc-x:3"]


@pytest.mark.parametrize(
    "content",
    [
        binary(*titled("A")) + b"\r\nrubbish\x1d\n" + binary(*titled("C")),
        xml(*titled("A", "Bee", "C")).replace(b"Bee", b"B < b"),
        xml(*titled("A", "Bee", "C")).replace(b"Bee</subfield></datafield></record>", b""),
    ],
)
def test_a_damaged_record_takes_no_other_with_it(opened, content):
    book_file = opened(content)
    assert titles(book_file) == ["A", None, "C"] and not book_file.warnings
    assert "damaged" in list(records_of(book_file))[1].problems[0]


@pytest.mark.parametrize(("write", "lost"), [(binary, 5), (xml, 40)])
def test_a_cut_off_file_warns(opened, write, lost):
    book_file = opened(write(*titled("A", "B"))[:-lost])
    assert titles(book_file) == ["A"] and "cut off" in book_file.warnings[0]


def test_records_are_found_inside_a_harvest(opened):
    inner = pymarc.record_to_xml(record("245 00 $aA")).replace(b"<", b"<m:").replace(b"<m:/", b"</m:")
    content = b"<OAI-PMH><!-- %s --><record><header/></record><record><metadata>%s</metadata></record></OAI-PMH>"
    assert titles(opened(content % (inner, inner))) == ["A"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (xml(*titled("A")).replace(b"\n", b'<!DOCTYPE c [<!ENTITY a "b">]>'), "declares entities"),
        (b'<?xml version="1.0"?><rss></rss>', "not MARCXML or OPF"),
        (binary(WIZARD)[:300], "cut off"),
        (binary("200 1_ $aTitre"), "UNIMARC"),
        (binary(*titled("A")) + b"x" * 2**23, "limit of 4 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_use_says_why(opened, content, message):
    with pytest.raises(InvalidInput, match=message):
        opened(content)


@pytest.mark.parametrize("write", [binary, xml])
@pytest.mark.filterwarnings("ignore:The subfield")
def test_random_damage_spares_the_other_records(opened, write):
    chance, whole = random.Random(1), write(*titled("A"), WIZARD, *titled("C"))
    for _ in range(100):
        content = bytearray(whole)
        for _ in range(3):
            content[chance.randrange(len(whole) // 4 if write is xml else 50, len(whole) * 3 // 4)] = chance.randrange(
                256
            )
        found = titles(opened(bytes(content)))
        assert (found[0], found[-1]) == ("A", "C")


def test_columns_are_counted_and_can_be_sent_elsewhere(opened):
    book_file = opened(binary(WIZARD, *titled("B")), columns={"Subjects": "tags", "MARC 999": "notes", "Dewey": ""})
    columns = {column.header: (column.filled, column.destination) for column in book_file.columns}
    assert (columns["Title"], columns["Subjects"]) == ((2, "title"), (1, "tags"))
    book = next(records_of(book_file))
    assert book.tags == ["Wizards -- Juvenile fiction", "Ged, Archmage -- Travel"]
    assert book.values["notes"] == "Shelf 4" and "Dewey" not in book.values["extra"]
    assert book.values["authors"] == ["Ursula K. Le Guin"]
