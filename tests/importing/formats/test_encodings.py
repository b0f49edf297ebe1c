"""Bytes become the text that their writer typed."""

import pytest

from library.importing.files import delimited
from library.importing.formats.recognition import open_file
from tests.support.importing import records_of

ROWS = {
    "cp1250": ["Lalka,Bolesław Prus,powieść", "Wiedźmin: Ostatnie życzenie,Andrzej Sapkowski,fantastyka"],
    "cp1254": ["Benim Adım Kırmızı,Orhan Pamuk,tarih", "İnce Memed,Yaşar Kemal,roman"],
    "cp1253": ["Οδύσσεια,Όμηρος,έπος", "Η Φόνισσα,Αλέξανδρος Παπαδιαμάντης,νουβέλα"],
    "cp1255": ["סיפור על אהבה וחושך,עמוס עוז,רומן"],
    "cp949": ["채식주의자,한강,소설"],
    "mac-roman": ["Les Misérables,Victor Hugo,roman", "Cien años de soledad,Gabriel García Márquez,novela"],
    "cp1252": ["The Handmaid’s Tale,Margaret Atwood,dystopia"],
    "gb18030": ["红楼梦,曹雪芹,Domestic fiction of the Qing dynasty", "三国演义,罗贯中,Historical fiction from China"]
    * 3,
    "utf-16": ["Les Misérables,Victor Hugo,roman"],
}


def written(tmp_path, rows, encoding, ending="\r\n"):
    path = tmp_path / "books"
    path.write_bytes(ending.join(["Title,Author,Tags", *rows, ""]).encode(encoding))
    return path


def assert_read_as_typed(path, encoding):
    found, _ = delimited.guess_encoding(path)
    assert path.read_bytes().decode(found) == path.read_bytes().decode(encoding)


@pytest.mark.parametrize("ending", ["\r\n", "\n", "\r"])
@pytest.mark.parametrize("encoding", ROWS)
def test_a_file_is_read_as_it_was_typed(tmp_path, encoding, ending):
    assert_read_as_typed(written(tmp_path, ROWS[encoding], encoding, ending), encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_late_accent_still_counts(tmp_path, encoding):
    rows = ["Dune,Frank Herbert,science fiction"] * 20_000 + ["2666,Roberto Bolaño,½ read"]
    assert_read_as_typed(written(tmp_path, rows, encoding), encoding)


@pytest.mark.parametrize(
    "author", ["Roberto Bolaño", "Søren Kierkegaard", "Jo Nesbø", "Charlotte Brontë", "Émile Zola"]
)
@pytest.mark.parametrize("times", [1, 12])
def test_excels_english_sheet_keeps_its_few_accents(tmp_path, author, times):
    titles = ["The Savage Detectives", "The Sickness unto Death", "The Snowman", "The Professor", "The Masterpiece"]
    rows = [f"{title},{name},fiction" for title in titles for name in ("Margaret Atwood", "Stephen King")] * 3
    rows += [f"{titles[number % 5]} {number},{author},fiction" for number in range(times)]
    assert_read_as_typed(written(tmp_path, rows, "cp1252"), "cp1252")


@pytest.mark.parametrize("encoding", ROWS)
def test_the_books_have_the_titles_that_were_typed(tmp_path, encoding):
    records = records_of(open_file(written(tmp_path, ROWS[encoding], encoding)))
    assert [record.values["title"] for record in records] == [row.split(",")[0] for row in ROWS[encoding]]


@pytest.mark.parametrize(("row", "encoding"), [("Dune", "ascii"), ("🚀 ½ ¿", "utf-8"), ("é", "utf-8-sig")])
def test_plain_text_and_unicode_are_surely_utf_8(tmp_path, row, encoding):
    assert delimited.guess_encoding(written(tmp_path, [row], encoding)) == ("utf-8", True)


def test_too_little_text_is_only_a_guess(tmp_path):
    assert not delimited.guess_encoding(written(tmp_path, ["\x81\xfe"], "latin-1"))[1]


def test_every_encoding_on_offer_has_the_name_that_detection_gives_it():
    assert [delimited.encoding_name(name) for name in delimited.ENCODINGS] == list(delimited.ENCODINGS)
