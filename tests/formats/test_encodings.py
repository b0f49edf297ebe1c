"""Bytes become the text that their writer typed."""

import pytest

from library.formats import delimited
from library.formats.recognition import open_file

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


@pytest.mark.parametrize(("plain_rows", "ending"), [(0, "\r\n"), (7000, "\n"), (7000, "\r")])
@pytest.mark.parametrize("encoding", ROWS)
def test_a_file_is_read_as_it_was_typed_however_late_its_accents_come(tmp_path, encoding, plain_rows, ending):
    path = written(tmp_path, ["Dune,Frank Herbert,science fiction"] * plain_rows + ROWS[encoding], encoding, ending)
    found, _ = delimited.guess_encoding(path)
    assert path.read_bytes().decode(found) == path.read_bytes().decode(encoding)


@pytest.mark.parametrize("encoding", ROWS)
def test_the_books_have_the_titles_that_were_typed(tmp_path, encoding):
    records = open_file(written(tmp_path, ROWS[encoding], encoding)).records()
    assert [record.values["title"] for record in records] == [row.split(",")[0] for row in ROWS[encoding]]


@pytest.mark.parametrize(("row", "encoding"), [("Dune", "ascii"), ("🚀 ½ ¿", "utf-8"), ("é", "utf-8-sig")])
def test_plain_text_and_unicode_are_surely_utf_8(tmp_path, row, encoding):
    assert delimited.guess_encoding(written(tmp_path, [row], encoding)) == ("utf-8", True)


def test_too_little_text_is_only_a_guess(tmp_path):
    assert not delimited.guess_encoding(written(tmp_path, ["\x81\xfe"], "latin-1"))[1]


def test_every_encoding_on_offer_has_the_name_that_detection_gives_it():
    assert [delimited.encoding_name(name) for name in delimited.ENCODINGS] == list(delimited.ENCODINGS)


@pytest.mark.parametrize(("encoding", "title"), [("gb18030", "三国演义"), ("cp1251", "Идиот"), ("cp1253", "Οδύσσεια")])
def test_english_columns_do_not_drown_out_a_cell_in_another_script(tmp_path, encoding, title):
    rest = "Various Authors,Bought in London last year and lent to my sister who never gave it back"
    assert next(open_file(written(tmp_path, [f"{title},{rest}"], encoding)).records()).values["title"] == title
