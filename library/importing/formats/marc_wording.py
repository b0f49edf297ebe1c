"""Turns a MARC record's titles, names and subject headings into the way that people write them."""

import re

from pymarc import Field

from library import text
from library.importing.files import people

_ABBREVIATION = re.compile(r"(?:\b[^\W\d_]|\b(?:[JS]r|Inc|Co|Ltd|Bros|etc|ed|Dept|St|Pub|cent)|\.\.)\.$")
_SORTING_MARKS = re.compile("[\x88\x89\x98\x9c]|<<|>>")
_AUTHOR = re.compile(r"(?:joint |co-?)?(?:aut(?:hor|eur|ore?)?|cre(?:ator)?|verfasser(?:in)?|writer|070)")
# Whole words, and "ed" only as an abbreviation, since Ed, Edith and Edita are authors' names.
_HELPER = re.compile(
    r"\b(?:ed(?=[.,\]]| by\b|$)|ed(?:s|t|it(?:ed|or\w*|ing|ion\w*|eur\w*|rice|ad\w+|e par|(?=\.)))"
    r"|tr(?:l|ans|ansl\w+|ad|adu\w+|adott\w)?|ill(?:us\w*)?|compiled|introd\w*|foreword|preface|afterword"
    r"|pictures|drawings|photographs|read by|narrat\w+|hrsg|herausg\w+|uber(?:s|tr)\w*)\b"
)


def bare(value: str) -> str:
    """Drops the punctuation that leads to the next subfield. The full stop of an initial stays."""
    value = _SORTING_MARKS.sub("", value).strip().rstrip(" /:;=,")
    if value.endswith(".") and not _ABBREVIATION.search(value[-8:]):
        value = value[:-1].rstrip()
    if value.count("[") != value.count("]"):  # A cataloguer's brackets may span subfields.
        return value.strip("[]")
    return value[1:-1] if re.fullmatch(r"\[[^\[\]]*\]", value) else value


def whole(field: Field, leaving: str = "") -> str:
    """A field's text, without the numbered subfields, which are links and codes."""
    if field.control_field:
        return (field.data or "").strip()
    return " ".join(value.strip() for code, value in field.subfields if not code.isdigit() and code not in leaving)


def first(field: Field, code: str) -> str:
    """The first subfield with this code, without its closing punctuation, or nothing."""
    return bare(field.get(code) or "")


def title(field: Field) -> str:
    """Joins the title, subtitle and parts: "Dune: a novel. Part 2, Muad'Dib"."""
    joined = before = ""
    for code, value in field.subfields:
        if (code in ("a", "b", "n", "p") or (code == "k" and not joined)) and (part := bare(value)):
            marks = {"=": " = ", ";": "; ", ",": ", "}
            mark = marks.get(before.rstrip()[-1:], ": " if code == "b" else " " if joined.endswith(".") else ". ")
            joined += mark * bool(joined) + part.lstrip(":=; ").replace(" : ", ": ")
        before = value
    return joined


def name(field: Field) -> str:
    """A name in reading order, without dates: "King, Martin Luther, $c Jr., $d 1929-1968" is Martin Luther King Jr."""
    if not field.tag.endswith("00"):
        return ". ".join(map(bare, field.get_subfields("a", "b")))
    surname, _, given = first(field, "a").partition(",")
    given, _, suffix = given.partition(",")
    suffixes = [each for each in map(bare, [suffix, *field.get_subfields("c")]) if re.fullmatch(r"[JS]r\.?|I+V?", each)]
    if not given:
        return " ".join([first(field, "a"), first(field, "b"), *suffixes]).strip()
    return " ".join([people.first_name_first(f"{surname},{given}"), *suffixes])


def is_author(field: Field, responsibility: str) -> bool:
    """Whether a name is an author's. Older records give no roles, but the title page's words tell."""
    roles = field.get_subfields("j" if field.tag.endswith("11") else "e", "4")
    roles = [_plain(role).rpartition("/")[2].strip(" .,") for role in roles]
    if "t" in field:  # It names another work.
        return field.tag.startswith("1")
    if any(map(_AUTHOR.fullmatch, roles)):
        return True
    if field.tag.startswith("1"):
        return not (roles and all(map(_HELPER.match, roles)))
    if roles or field.tag != "700":
        return False
    before, found, _ = _plain(responsibility).partition(_plain(first(field, "a").partition(",")[0]) or "?")
    first_statement = _plain(responsibility).partition(";")[0]
    are_editors = re.search(r"\b(?:editors?|eds?|hrsg)\W*$", first_statement)
    return not responsibility or bool(found and ";" not in before and not _HELPER.search(before) and not are_editors)


def heading(field: Field) -> str:
    """A subject with its subdivisions: "Whales -- Juvenile fiction"."""
    parts = [""]
    for code, value in field.subfields:
        if code in ("v", "x", "y", "z"):
            parts.append(value)
        elif code.isalpha() and code != "e":
            parts[-1] += f" {value.strip()}"
    return " -- ".join(filter(None, map(bare, parts)))


def pages(extent: str) -> str:
    """The last numbered page in "xiv, 321, [3] p.". Volumes, discs and plates are not pages."""
    unit = re.search(r"(?<=[\d\] ])(?:pp?|pages?|p[aá]g\w*|s|seiten|str|с|leaves)\b(?! of plates)", extent.lower())
    numbers = re.findall(r"\b\d{1,5}(?!\d| ?v)", extent[: unit.start()].rpartition("(")[2]) if unit else []
    return max(numbers, key=int, default="")


def _plain(value: str) -> str:
    return text.plain(value[:2000])
