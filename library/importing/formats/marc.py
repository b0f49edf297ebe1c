"""MARC 21 bibliographic records, as libraries export them. It imports pymarc, so import it only when it is needed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pymarc import Field, Record

from library.errors import InvalidInput
from library.importing.files.keyed import Described, open_described
from library.importing.files.records import BookFile, Options
from library.importing.formats import marc_files, marc_wording
from library.importing.formats.marc_wording import bare, first, whole
from library.text import languages

_TAGS = {
    "Control number": "001",
    "Control number's source": "003",
    "Record changed": "005",
    "Coded details": "006 007 008",
    "LCCN": "010",
    "National bibliography number": "015 016",
    "ISBNs as catalogued": "020",
    "ISSN": "022",
    "Other identifiers": "024 028 035",
    "Supplier": "037",
    "Catalogued by": "040",
    "Language codes": "041",
    "Authentication code": "042",
    "Area code": "043",
    "LC classification": "050 090",
    "NLM classification": "060",
    "UDC": "080",
    "Dewey": "082 092",
    "Other classification": "072 084 086",
    "Call number": "099",
    "Uniform title": "130 240",
    "Other titles": "210 222 242 246 247 730 740",
    "Edition": "250",
    "Publication": "260 264",
    "Physical description": "300",
    "Frequency": "310 321",
    "Content type": "336",
    "Media type": "337",
    "Carrier type": "338",
    "Series statement": "440 490",
    "General note": "500 501",
    "Thesis": "502",
    "Bibliography": "504",
    "Contents": "505",
    "Access and use": "506 540",
    "Credits": "508 511",
    "Cited in": "510",
    "Audience": "521",
    "Other forms": "530 776",
    "Reproduction": "533 534",
    "System details": "538",
    "Provenance": "541 561",
    "Biographical note": "545",
    "Language note": "546",
    "Awards": "586",
    "Local note": "590",
    "Part of": "773",
    "Series heading": "800 810 811 830",
    "Holdings": "852 952",
    "Links": "856",
}
NAMES = {tag: name for name, tags in _TAGS.items() for tag in tags.split()}
_NAME_TAGS = {"100", "110", "111", "700", "710", "711"}
_SUBJECT_TAGS = {"600", "610", "611", "630", "647", "648", "650", "651", "655", "656", "662", "690", "691"}
_NO_LANGUAGE = {"und", "zxx", "mul"}
_NOBODY = re.compile(r"s\. ?n\.?|publisher not identified", re.IGNORECASE)


def open_file(path: Path, options: Options, xml_encoding: str = "") -> BookFile:
    """Opens binary MARC, or MARCXML if given the encoding that it declares."""
    warnings: dict[str, None] = {}
    encoding = options.encoding or xml_encoding
    if not encoding and (encoding := marc_files.foreign_encoding(path)):
        warnings[f"The records are not in MARC-8 or UTF-8, so they were read as {encoding}: check the accents."] = None
    options = replace(options, encoding=encoding)
    read = marc_files.xml_records if xml_encoding else marc_files.binary_records

    def books(with_pictures: bool) -> Iterator[Described]:
        for record, problems in read(path, options.encoding, warnings.setdefault):
            book = Described(problems=problems)
            if record and record.leader[6] in "uvxyz":
                book.problems.append("The record is about a name or a library's copies, not a book.")
            elif record and "245" not in record and "200" in record:
                book.problems.append("The record is UNIMARC: export it as MARC 21.")
            elif record:
                _describe(book, record)
            yield book

    book_file = open_described("MARCXML" if xml_encoding else "MARC 21", "marc", books, options)
    if marc_files.CUT_OFF in warnings and not book_file.rows:
        raise InvalidInput("The file is cut off before the end of its first record.")
    if not book_file.rows:
        raise InvalidInput("The file is XML, but has no MARC records in it.")
    book_file.warnings += warnings
    return book_file


def _describe(book: Described, record: Record) -> None:
    control = {field.tag: field.data or "" for field in record.fields if field.control_field}
    # A control number alone is often a row number, which another library's file has too.
    if (number := control.get("001", "").strip()) and (library := re.sub(r"[\s:]", "", control.get("003", ""))):
        book.source_id = f"marc-{library.lower()}:{number}"
    responsibility = " ".join(first(field, "c") for field in record.get_fields("245"))
    for field in record.fields:
        _add_field(book, field, responsibility)
    _add_publication(book, record, control.get("008", ""))
    _add_series(book, record)


def _add_field(book: Described, field: Field, responsibility: str) -> None:
    tag = field.tag
    if tag == "245" and "Title" not in book.cells:
        book.add("Title", marc_wording.title(field))
        book.add("Statement of responsibility", responsibility)
        book.add("Medium", first(field, "h"))
        book.add("Title details", bare(whole(field, leaving="abchnp")))
    elif tag in _NAME_TAGS:
        if is_author := marc_wording.is_author(field, responsibility):
            book.add("Authors", marc_wording.name(field))
        if not is_author or bare(whole(field, leaving="ae")):
            header = "Author headings" if is_author else "Related works" if "t" in field else "Contributors"
            book.add(header, bare(whole(field)) + "".join(f" ({role})" for role in field.get_subfields("4")))
    elif tag in _SUBJECT_TAGS:
        book.add("Subjects", marc_wording.heading(field))
    elif tag == "653":
        book.add("Subjects", *map(bare, field.get_subfields("a")))
    elif tag == "520":
        book.add("Description", whole(field))
    elif tag == "880":
        book.add("Title in its own script" if first(field, "6")[:3] == "245" else "In its own script", whole(field))
    elif tag in ("541", "542", "561", "583") and field.indicator1 == "0":
        book.add("Private note", whole(field))
    elif tag in ("583", "852", "876", "952"):
        book.add("Private note", *field.get_subfields("x"))
        book.add(NAMES.get(tag, f"MARC {tag}"), whole(field, leaving="x"))
    else:
        book.add(NAMES.get(tag, f"MARC {tag}"), whole(field))


def _add_publication(book: Described, record: Record, coded: str) -> None:
    for field in record.get_fields("020"):
        book.add("ISBN", *re.findall(r"\d[\d -]{7,15}[\dXx]", first(field, "a"))[:1])
    # The others are about printing, distribution and copyright.
    imprints = [each for each in record.get_fields("260", "264") if each.tag == "260" or each.indicator2 in "1 "]
    publishers = [first(field, "b") for field in imprints]
    book.add("Publisher", *[name for name in publishers if name and not _NOBODY.fullmatch(name)][:1])
    dates = [coded[7:11], *(first(field, "c") for field in [*imprints, *record.get_fields("264")])]
    book.add("Year", *re.findall(r"(?<!\d)(?:1\d|20)\d\d(?!\d)", " ".join(dates))[:1])
    book.add("Pages", *[marc_wording.pages(first(field, "a")) for field in record.get_fields("300")][:1])
    listed = " ".join(code for field in record.get_fields("041") for code in field.get_subfields("a"))
    codes = re.findall("[a-z]{3}", listed.lower()) or re.findall("[a-z]{3}", coded[35:38])  # Old ones say "engfre".
    book.add("Language", languages.names(",".join(code for code in dict.fromkeys(codes) if code not in _NO_LANGUAGE)))


def _add_series(book: Described, record: Record) -> None:
    for tag, code in (("490", "a"), ("440", "a"), ("830", "a"), ("800", "t")):
        for field in record.get_fields(tag):
            series, _, volume = first(field, code).partition(" ; ")
            if series:
                book.add("Series", series)
                numbers = re.findall(r"\d+(?:\.\d+)?", first(field, "v") or volume)
                if len(numbers) == 1 and float(numbers[0]) < 100_000:  # "1998/3" stays in the series statement.
                    book.add("Number in series", numbers[0])
                return
